<?php

/**
 * Plugin Name: Postfach
 * Description: Sends all mail through Postfach, and takes Contact Form 7 posts to its inbox.
 * Requires at least: 5.7
 * Requires PHP: 7.4
 * License: MIT
 * Update URI: false
 *
 * Define POSTFACH_URL, POSTFACH_KEY and POSTFACH_FROM in wp-config.php. See docs/clients.md.
 */

namespace Postfach;

use PHPMailer\PHPMailer\Exception as MailerException;
use PHPMailer\PHPMailer\PHPMailer;
use RuntimeException;

defined('ABSPATH') || exit;

// The seconds before each attempt, and for each. A visitor waits meanwhile, so there are few.
const PAUSES = [0, 1, 2];
const TIMEOUT = 10;

// Each filter runs last, so that it sees what other plugins have decided.
add_filter('wp_mail', __NAMESPACE__ . '\keep_boundary', PHP_INT_MAX);
add_filter('wp_mail_from', __NAMESPACE__ . '\from_address', PHP_INT_MAX);
add_filter('wp_mail_from_name', __NAMESPACE__ . '\from_name', PHP_INT_MAX);
add_action('phpmailer_init', __NAMESPACE__ . '\replace_mailer', PHP_INT_MAX);
add_filter('wpcf7_skip_mail', __NAMESPACE__ . '\relay_form', PHP_INT_MAX, 2);
add_action('admin_notices', __NAMESPACE__ . '\show_missing_settings');

function setting(string $name): string
{
    return defined($name) ? trim((string) constant($name)) : '';
}

/** A sentence that names the constants that are not defined, or ''. */
function missing_settings(): string
{
    $missing = array_filter(['POSTFACH_URL', 'POSTFACH_KEY', 'POSTFACH_FROM'], fn ($name) => setting($name) === '');
    return $missing ? 'Postfach sends no mail until wp-config.php defines ' . implode(', ', $missing) . '.' : '';
}

function show_missing_settings(): void
{
    if (missing_settings() && current_user_can('manage_options')) {
        printf('<div class="notice notice-error"><p>%s</p></div>', esc_html(missing_settings()));
    }
}

/** The name and the address in POSTFACH_FROM. */
function own_sender(): array
{
    // Without the constant, a stand-in lets wp_mail get as far as the error that names it.
    $from = setting('POSTFACH_FROM') ?: 'wordpress@postfach.invalid';
    return preg_match('/^(.*)<(.+)>$/', $from, $found) ? [trim($found[1], ' "'), $found[2]] : ['', $from];
}

/** WordPress 6.1 forgets the boundary of a caller's own multipart body, unless the mail has a further header. */
function keep_boundary($mail)
{
    $headers = $mail['headers'] ?? '';
    $lines = is_array($headers) ? $headers : preg_split('/\r?\n/', $headers);
    $mail['headers'] = array_merge($lines, ['MIME-Version: 1.0']);
    return $mail;
}

/** Replaces the sender that WordPress makes up. Nobody reads wordpress@HOST, so it must not become the Reply-To. */
function from_address($address)
{
    $host = preg_replace('/^www\./', '', (string) wp_parse_url(network_home_url(), PHP_URL_HOST));
    $is_made_up = strcasecmp((string) $address, "wordpress@$host") === 0;
    return $is_made_up || !is_email((string) $address) ? own_sender()[1] : $address;
}

function from_name($name)
{
    return $name === 'WordPress' ? (own_sender()[0] ?: $name) : $name;
}

/** Swaps the mailer just before it sends, because another plugin may have put its own in the global until then. */
function replace_mailer(&$mailer): void
{
    // A stand-in that is no PHPMailer is how some plugins switch mail off, as on a staging site.
    if (!$mailer instanceof PHPMailer) {
        return;
    }
    $mailer = new class ($mailer) extends PHPMailer {
        public function __construct(PHPMailer $filled)
        {
            foreach (array_intersect_key(get_object_vars($filled), get_object_vars($this)) as $name => $value) {
                $this->$name = $value;
            }
            // Only an exception makes wp_mail fire wp_mail_failed.
            $this->exceptions = true;
            // For any other mailer, PHPMailer writes the Bcc into the message.
            $this->Mailer = 'smtp';
            // wp_mail empties the charset for a multipart Content-Type, which would spoil each encoded header.
            $this->CharSet = $this->CharSet ?: get_bloginfo('charset');
            // A Content-Type among the custom headers describes the body, which need not be the whole mail.
            foreach ($this->CustomHeader as $index => [$name, $value]) {
                if (strcasecmp($name, 'Content-Type') === 0) {
                    $this->ContentType = $value;
                    unset($this->CustomHeader[$index]);
                }
            }
        }

        /** Postfach encodes long lines itself. PHPMailer would encode a multipart body as a whole, and spoil it. */
        public static function hasLineLongerThanMax($str)
        {
            return false;
        }

        public function postSend()
        {
            $recipients = array_column(array_merge($this->to, $this->cc, $this->bcc), 0);
            try {
                send_mail($this->getSentMIMEMessage(), $recipients);
            } catch (RuntimeException $error) {
                error_log($error->getMessage());
                throw new MailerException($error->getMessage(), self::STOP_CRITICAL);
            }
            return true;
        }
    };
}

function send_mail(string $message, array $recipients): void
{
    $fields = [['to', implode(',', $recipients)], ['default_from', setting('POSTFACH_FROM')], ['replace_from', 'yes']];
    $file = ['message', $message, 'message.mime'];
    post('/v3/wordpress/messages.mime', [...$fields, $file], ['Idempotency-Key' => bin2hex(random_bytes(16))]);
}

/**
 * Takes a Contact Form 7 post to the inbox, and says whether CF7 is to skip its own mails.
 * CF7 asks this only after its validation and its spam checks.
 */
function relay_form($skip, $form)
{
    $id = (string) $form->pref('postfach');
    $submission = \WPCF7_Submission::get_instance();
    // Some spam filters drop a post by skipping its mail. The form's own `skip_mail` setting drops none.
    $is_dropped = $form->in_demo_mode() || ($skip && !$form->is_true('skip_mail'));
    if ($id === '' || !$submission || $is_dropped || $submission->get_meta('do_not_store')) {
        return $skip;
    }
    try {
        post('/f/' . rawurlencode($id), [...form_fields($form, $submission), ...form_files($submission)]);
        return true;
    } catch (RuntimeException $error) {
        error_log("Contact Form 7 mails a post itself, as the form $id did not take it. {$error->getMessage()}");
        return false;
    }
}

function form_fields($form, $submission): array
{
    $posted = $submission->get_posted_data();
    $labels = [];
    foreach ($form->scan_form_tags() as $tag) {
        // The value of a file's field is a hash, and that of a quiz or a captcha is no part of the message.
        if (wpcf7_form_tag_supports($tag->type, ['file-uploading', 'do-not-store'])) {
            unset($posted[$tag->name]);
        } elseif ($tag->basetype === 'acceptance') {
            $text = html_entity_decode(wp_strip_all_tags($tag->content, true), ENT_QUOTES | ENT_HTML5, 'UTF-8');
            $labels[] = ['field' => $tag->name, 'text' => $text, 'is_ticked' => !empty($posted[$tag->name])];
        }
    }
    $fields = [];
    foreach ($posted as $name => $values) {
        // Postfach takes the notification's subject from `subject`, which CF7's template calls `your-subject`.
        $name = $name === 'your-subject' && !isset($posted['subject']) ? 'subject' : (string) $name;
        // A name with a leading underscore would steer Postfach, which only this plugin may do.
        if (substr($name, 0, 1) !== '_') {
            foreach (wpcf7_array_flatten($values) ?: [''] as $value) {
                $fields[] = [$name, is_scalar($value) ? (string) $value : ''];
            }
        }
    }
    $steering = [
        '_language' => str_replace('_', '-', (string) $form->locale()),
        '_postfach_labels' => $labels ? wp_json_encode($labels) : '',
        '_idempotency_key' => bin2hex(random_bytes(16)),
    ];
    foreach (array_filter($steering) as $name => $value) {
        $fields[] = [$name, $value];
    }
    return $fields;
}

function form_files($submission): array
{
    $files = [];
    foreach ($submission->uploaded_files() as $name => $paths) {
        foreach ((array) $paths as $path) {
            $content = is_readable($path) ? file_get_contents($path) : false;
            if ($content === false) {
                throw new RuntimeException("The file of the field $name cannot be read.");
            }
            $files[] = [$name, $content, wp_basename($path)];
        }
    }
    return $files;
}

/**
 * Returns once Postfach has stored the parts, and throws the cause otherwise.
 * A part is [name, value], or [name, content, file name].
 */
function post(string $path, array $parts, array $headers = []): void
{
    if (missing_settings()) {
        throw new RuntimeException(missing_settings());
    }
    $boundary = bin2hex(random_bytes(16));
    $request = [
        'headers' => $headers + [
            'Authorization' => 'Bearer ' . setting('POSTFACH_KEY'),
            'Accept' => 'application/json',
            'Content-Type' => "multipart/form-data; boundary=$boundary",
        ],
        'body' => multipart($parts, $boundary),
        'timeout' => TIMEOUT,
        // WordPress would send the key on to wherever a redirect leads.
        'redirection' => 0,
    ];
    foreach (PAUSES as $pause) {
        sleep($pause);
        $answer = wp_remote_post(rtrim(setting('POSTFACH_URL'), '/') . $path, $request);
        if (is_wp_error($answer)) {
            $cause = 'Postfach gave no answer: ' . $answer->get_error_message();
            continue;
        }
        $status = (int) wp_remote_retrieve_response_code($answer);
        $said = (array) json_decode(wp_remote_retrieve_body($answer), true);
        // A 200 without an id comes from some other server at that URL.
        if ($status === 200 && !empty($said['id'])) {
            return;
        }
        $reasons = array_filter([$said['error'] ?? null, $said['message'] ?? null], 'is_string');
        $cause = "Postfach answered $status: " . (reset($reasons) ?: 'No cause was given. Check POSTFACH_URL.');
        if ($status !== 429 && $status < 500) {
            break;
        }
    }
    throw new RuntimeException($cause);
}

function multipart(array $parts, string $boundary): string
{
    $quoted = fn ($text) => '"' . strtr($text, ['"' => '%22', "\r" => '%0D', "\n" => '%0A', '\\' => '%5C']) . '"';
    $body = '';
    foreach ($parts as $part) {
        $names = 'name=' . $quoted($part[0]) . (isset($part[2]) ? '; filename=' . $quoted($part[2]) : '');
        $body .= "--$boundary\r\nContent-Disposition: form-data; $names\r\n\r\n$part[1]\r\n";
    }
    return "$body--$boundary--\r\n";
}
