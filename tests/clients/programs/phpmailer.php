<?php

// Sends one mail by SMTP. The arguments are the port, `tls` or `ssl`, the authority's file, the key and the subject.

require '/usr/share/php/libphp-phpmailer/autoload.php';

$mailer = new PHPMailer\PHPMailer\PHPMailer(true);
$mailer->isSMTP();
[, $mailer->Port, $mailer->SMTPSecure, $authority, $mailer->Password, $mailer->Subject] = $argv;
$mailer->Host = '127.0.0.1';
$mailer->SMTPOptions = ['ssl' => ['cafile' => $authority]];
$mailer->SMTPAuth = true;
$mailer->Username = 'any';
$mailer->CharSet = 'UTF-8';
$mailer->setFrom('app@shop.example.com');
$mailer->addAddress('ada@example.org');
$mailer->addBCC('hidden@example.org');
$mailer->Body = stream_get_contents(STDIN);
$mailer->send();
