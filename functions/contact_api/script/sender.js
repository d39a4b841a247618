/** @import {Accepted, Control, Problem, Settings} from "./served.js" */
import { call, PostError, unreachable } from "./api.js"
import { solveCaptcha } from "./captcha.js"
import { controlsOf, Feedback } from "./feedback.js"
import { served } from "./served.js"
import { checkFiles, describeFiles, splitFiles, Upload } from "./uploads.js"

// The first try may be asked for a captcha, and the second for a new upload.
const TRIES = 3

/** @param {Event} event */
const holdBack = event => event.preventDefault()

/** Sends one form. */
export class Sender {
  /**
   * @param {HTMLFormElement} form
   * @param {string} url
   */
  constructor(form, url) {
    this.form = form
    this.url = url
    this.feedback = new Feedback(form)
    this.busy = false
    /** @type {Promise<Settings> | undefined} */
    this.settings = undefined
    /** @type {Upload | undefined} */
    this.upload = undefined
  }

  get language() {
    const chosen = controlsOf(this.form).find(control => control.name === "_language")?.value
    const inAction = /[?&]_language=([\w-]+)/.exec(this.form.getAttribute("action") ?? "")?.[1]
    return chosen || inAction || this.form.closest("[lang]")?.getAttribute("lang") || ""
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
    const invalid = controlsOf(this.form).filter(control => control.willValidate && !control.validity.valid)
    const byField = new Map(invalid.map(control => [control.name || control, problemOf(control)]))
    if (byField.size) this.feedback.problems([...byField.values()], texts)
  }

  /** @param {FormData} entries */
  async send(entries) {
    if (this.busy) return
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
    if (next) data.set("_next", Object.assign(document.createElement("a"), { href: next }).href)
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
        const expired = error instanceof PostError && error.message === "UPLOAD_EXPIRED"
        const wantsCaptcha = error instanceof PostError && error.captchaHelps && !solving
        if (expired) this.upload = undefined
        if (tries === TRIES || !(expired || wantsCaptcha)) throw error
        solving ||= wantsCaptcha
      }
    }
  }

  /** @param {Accepted} accepted */
  succeed({ id, next, message }) {
    this.upload = undefined
    this.feedback.clear()
    const isBuiltIn = next.includes(`/f/${this.url.split("/").pop()}/thanks`)
    if (!this.announce("success", { id, message, next: isBuiltIn ? null : next })) return
    // A field may be named `reset`.
    HTMLFormElement.prototype.reset.call(this.form)
    this.feedback.say("success", message).focus()
    if (!isBuiltIn) location.assign(next)
  }

  /**
   * Fires an event at the form, and says whether no listener of the page has prevented the default.
   * @param {string} name
   * @param {object} detail
   */
  announce(name, detail) {
    return this.form.dispatchEvent(new CustomEvent(`postfach:${name}`, { detail, bubbles: true, cancelable: true }))
  }

  /** Locks the form, as what is typed from now on would not be sent. Gives the function that unlocks it. */
  lock() {
    const editable = controlsOf(this.form).filter(control => !control.hasAttribute("readonly"))
    /** @param {boolean} busy */
    const set = busy => {
      this.busy = busy
      this.form.classList.toggle("postfach-sending", busy)
      for (const control of editable) control.toggleAttribute("readonly", busy)
      window[busy ? "addEventListener" : "removeEventListener"]("beforeunload", holdBack)
    }
    set(true)
    return () => set(false)
  }
}

/** @param {Control} control */
function problemOf(control) {
  const { validity, name: field, type, title, validationMessage } = control
  /** @type {Problem & {hint?: string, control: Control}} */
  const problem = { code: "INVALID", field, control }
  if (validity.valueMissing) return { ...problem, code: "REQUIRED_FIELD_EMPTY" }
  if (validity.typeMismatch && type === "email") return { ...problem, code: "TYPE_EMAIL" }
  return { ...problem, hint: (validity.patternMismatch && title) || validationMessage }
}
