/** @import {Accepted, Control, Settings} from "./served.js" */
import { absolute, call, PostError, unreachable } from "./api.js"
import { noteLook } from "./buttons.js"
import { solveCaptcha } from "./captcha.js"
import { attr, controlsOf, isShown, on, own } from "./controls.js"
import { Feedback } from "./feedback.js"
import { keyOfPost } from "./keys.js"
import { describeLabels } from "./labels.js"
import { served } from "./served.js"
import { checkFiles, describeFiles, splitFiles, Upload } from "./uploads.js"
import { problemOf } from "./validity.js"

// The first try may be asked for a captcha, and the second for a new upload.
const TRIES = 3

/** @param {Event} event */
const holdBack = event => event.preventDefault()

/** @param {Control[]} controls */
const valuesOf = controls => JSON.stringify(controls.map(one => [one.value, one.matches(":checked")]))

/** Sends one form. */
export class Sender {
  /** @type {Promise<Settings> | undefined} */
  settings
  /** @type {Upload | undefined} */
  upload
  /** @type {(() => void) | undefined} Puts the button back as it was before the click. */
  putBack

  /**
   * @param {HTMLFormElement} form
   * @param {string} url
   */
  constructor(form, url) {
    this.form = form
    this.url = url
    this.feedback = new Feedback(form)
    this.busy = false
    // What the form showed after its last success, until the visitor types again; and that post's hidden values, time
    // and button.
    this.sent = { content: "", hidden: "", at: 0, via: "" }
    /** @type {Control[]} */
    this.enabled = []
    on(form, "input", ({ isTrusted }) => isTrusted && this.sent.content && this.startAnew())
    on(form, "reset", () => {
      if (this.sent.content) setTimeout(() => (this.sent.content &&= this.content))
      else this.feedback.clear()
    })
  }

  /** Forgets the last success, and takes its message away. */
  startAnew() {
    this.sent.content = ""
    this.feedback.clear()
  }

  /** What a person can see or change. */
  get content() {
    return valuesOf(controlsOf(this.form, ":not([type=hidden])"))
  }

  /** The hidden values, but not one that stands in for a button, as jQuery Validate adds for the moment of sending. */
  get hidden() {
    const buttons = controlsOf(this.form, "button,[type=submit]").map(one => one.name)
    return valuesOf(controlsOf(this.form, "[type=hidden]").filter(one => !buttons.includes(one.name)))
  }

  /** Whether the form is as its last success has left it. A hidden field may say what the next enquiry is about. */
  get isUnchanged() {
    return this.sent.content === this.content && this.sent.hidden === this.hidden
  }

  /** Whether a click can only be the second of two. A later one must reach the page, whose editor may hold a text. */
  get isSecondClick() {
    return this.busy || (this.isUnchanged && Date.now() < this.sent.at + 2000)
  }

  /**
   * Notes what to put back after a post. The page may disable or change its button, as it expects to be left.
   * @param {Element | null} [button]
   */
  noteControls(button) {
    if (button) this.putBack = noteLook(button)
    // A form's `elements` lack its image buttons.
    this.enabled = /** @type {Control[]} */ ([...document.querySelectorAll(":enabled")]).filter(
      one => one.form === this.form,
    )
  }

  restoreButton() {
    this.putBack?.()
    this.putBack = undefined
  }

  get language() {
    const chosen = controlsOf(this.form).find(one => one.name === "_language")?.value
    const inAction = /[?&]_language=([\w-]+)/.exec(attr(this.form, "action") ?? "")?.[1]
    return chosen || inAction || attr(own(this.form).closest("[lang]"), "lang") || ""
  }

  get offlineTexts() {
    return served.texts[(this.language || navigator.language).slice(0, 2).toLowerCase()] ?? served.texts.en
  }

  loadSettings() {
    this.settings ??= call(`${this.url}/settings?_language=${encodeURIComponent(this.language)}`).catch(error => {
      this.settings = undefined
      throw error
    })
    return this.settings
  }

  /** Shows what the browser's own validation has found, in the page's language. */
  async showInvalid() {
    const texts = (await this.loadSettings().catch(() => null))?.texts ?? this.offlineTexts
    this.restoreButton()
    const invalid = controlsOf(this.form).filter(one => one.willValidate && !one.validity.valid)
    const byField = new Map(invalid.map(one => [one.name || one, problemOf(one, this.language)]))
    if (byField.size && !this.isUnchanged) this.feedback.problems([...byField.values()], texts)
  }

  /** @param {HTMLElement | null} [submitter] */
  async send(submitter) {
    if (this.busy) return
    const via = attr(submitter, "value") ?? ""
    if (this.isUnchanged && via === this.sent.via) return this.lock()()
    this.sent = { content: "", hidden: this.hidden, at: 0, via }
    const entries = new FormData(this.form, submitter)
    entries.set("_postfach_labels", describeLabels(this.form, entries))
    if (!entries.get("_idempotency_key")) entries.set("_idempotency_key", keyOfPost())
    const unlock = this.lock()
    let texts = this.offlineTexts
    try {
      this.feedback.progress(texts["page.sending"])
      const settings = await this.loadSettings()
      texts = settings.texts
      const accepted = await this.deliver(entries, settings).catch(error => {
        // The browser hides the answer to an origin that is not allowed.
        throw settings.allowed ? error : new PostError([{ code: "BLOCKED" }], 403)
      })
      unlock()
      this.succeed(accepted)
    } catch (error) {
      unlock()
      const { problems, status } = error instanceof PostError ? error : unreachable()
      this.feedback.clear()
      if (this.announce("error", { status, errors: problems })) this.feedback.problems(problems, texts)
    }
    this.settings = undefined
  }

  /**
   * @param {FormData} entries
   * @param {Settings} settings
   * @returns {Promise<Accepted>}
   */
  async deliver(entries, settings) {
    const { data, files } = splitFiles(entries)
    checkFiles(files, settings)
    if (!data.get("_language") && this.language) data.set("_language", this.language)
    // The server learns only the page's origin, so it could not resolve a relative link.
    const next = data.get("_next") || data.get("redirect")
    if (next) data.set("_next", absolute(String(next)))
    const described = files.length ? await describeFiles(files) : ""
    if (described) data.set("_postfach_files", described)
    // A page that is not allowed gets no challenge, but the text that it posts is kept.
    let solving = settings.captcha && settings.allowed
    /** @param {string} url */
    const post = async url => {
      this.feedback.progress(settings.texts["page.sending"])
      data.set("altcha", solving ? await solveCaptcha(this.url) : "")
      return call(url, data)
    }
    for (let tries = 1; ; tries++) {
      try {
        if (described) {
          if (this.upload?.described !== described)
            this.upload = new Upload(described, await post(`${this.url}/uploads`))
          await this.upload.finish(files, this.feedback.progress(settings.texts["page.uploading"]))
          data.set("_postfach_grant", this.upload.granted.grant)
        }
        return await post(this.url)
      } catch (error) {
        const { message, captchaHelps } = /** @type {PostError} */ (error)
        const expired = message === "UPLOAD_EXPIRED"
        const wantsCaptcha = captchaHelps && !solving
        if (expired) this.upload = undefined
        if (tries === TRIES || !(expired || wantsCaptcha)) throw error
        solving ||= wantsCaptcha
      }
    }
  }

  /** @param {Accepted} accepted */
  succeed({ id, next, message, paragraphs }) {
    this.upload = undefined
    keyOfPost(true)
    this.feedback.clear()
    const isBuiltIn = next.includes(`/f/${this.url.split("/").pop()}/thanks`)
    if (this.announce("success", { id, message, next: isBuiltIn ? null : next })) {
      own(this.form).reset()
      const thanks = this.feedback.say("success", paragraphs ?? message)
      thanks.focus()
      // A dialog that is opened again begins a new enquiry.
      new ResizeObserver(() => thanks.isConnected && !isShown(thanks) && this.startAnew()).observe(thanks)
      if (!isBuiltIn) location.assign(next)
    }
    Object.assign(this.sent, { content: this.content, at: Date.now() })
  }

  /**
   * Fires an event at the form, and says whether no listener of the page has prevented the default.
   * @param {string} name
   * @param {object} detail
   */
  announce(name, detail) {
    return own(this.form).dispatchEvent(
      new CustomEvent(`postfach:${name}`, { detail, bubbles: true, cancelable: true }),
    )
  }

  /** Locks the form, as what is changed from now on would not be sent. Gives the function that unlocks it. */
  lock() {
    // These kinds of control know no `readonly`.
    const chosen = "select,[type=checkbox],[type=radio],[type=file],[type=range],[type=color],[type=button]"
    const typed = controlsOf(this.form).filter(one => !one.hasAttribute("readonly"))
    const choices = controlsOf(this.form, chosen).filter(one => !one.disabled)
    /** @param {boolean} busy */
    const set = busy => {
      this.busy = busy
      if (!busy) this.restoreButton()
      own(this.form).classList.toggle("postfach-sending", busy)
      // Bootstrap would show a refused address as valid, and an emptied form's required fields as errors.
      own(this.form).classList.remove("was-validated")
      for (const control of typed) {
        control.toggleAttribute("readonly", busy)
        control.classList.remove("is-valid")
      }
      for (const control of busy ? choices : [...choices, ...this.enabled]) control.disabled = busy
      window[busy ? "addEventListener" : "removeEventListener"]("beforeunload", holdBack)
    }
    set(true)
    return () => set(false)
  }
}
