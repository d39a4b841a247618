/** @import {Control, Problem, Texts} from "./served.js" */
import { controlsOf, fieldOf, own } from "./controls.js"
import { labelOf } from "./labels.js"
import { placeBelow } from "./placement.js"

// Any rule of the site's own outranks these styles.
const STYLE = `:where(.postfach-error,.postfach-success,.postfach-progress){display:block;box-sizing:border-box;
clear:both;flex-basis:100%;grid-column:1/-1;margin:.5em 0;padding:.5em .75em;border-radius:4px;overflow-wrap:anywhere}
:where(.postfach-error){background:#fdf0ee;color:#8a1c12}:where(.postfach-success){background:#e8f5ec;color:#14532d}
:where(.postfach-progress){padding:0}:where(.postfach-progress progress){display:block;width:100%}`

/** Adds the styles as a constructed style sheet, as a strict CSP allows no style element. */
export function addStyle() {
  if (!document.adoptedStyleSheets) return
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(STYLE)
  document.adoptedStyleSheets = [sheet, ...document.adoptedStyleSheets]
}

let messageCount = 0

/**
 * @param {"error" | "success" | "progress"} kind
 * @param {string} text
 */
function createMessage(kind, text) {
  const message = document.createElement("span")
  Object.assign(message, { id: `postfach-${++messageCount}`, className: `postfach-${kind}`, textContent: text })
  message.setAttribute("role", kind === "error" ? "alert" : "status")
  message.tabIndex = -1
  return message
}

/** The messages, field errors and progress bar that a form shows while it is sent. */
export class Feedback {
  /** @param {HTMLFormElement} form */
  constructor(form) {
    this.form = form
    this.shown = new AbortController()
  }

  clear() {
    this.shown.abort()
    this.shown = new AbortController()
  }

  /**
   * Shows a message at the form's end.
   * @param {"error" | "success" | "progress"} kind
   * @param {string} text
   */
  say(kind, text) {
    const message = own(this.form).appendChild(createMessage(kind, text))
    this.shown.signal.addEventListener("abort", () => message.remove())
    return message
  }

  /**
   * Shows a progress bar, and gives the function that moves it.
   * @param {string} text
   */
  progress(text) {
    this.clear()
    const bar = this.say("progress", text).appendChild(document.createElement("progress"))
    bar.setAttribute("aria-label", text)
    return (/** @type {number} */ share) => bar.setAttribute("value", String(share))
  }

  /**
   * @param {Problem[]} problems
   * @param {Texts} texts
   */
  problems(problems, texts) {
    this.clear()
    // All is measured before the first message moves anything.
    const placed = problems.map(problem => {
      const { field, control } = problem
      const controls = field ? fieldOf(this.form, field) : control ? [control] : []
      return { controls, text: wordingOf(problem, controls, texts), place: controls[0] && placeBelow(controls) }
    })
    // The fields of one row share a place, so their messages go in from the last to the first.
    const messages = placed
      .reverse()
      .map(({ controls, text, place }) => (place ? this.mark(controls, text, place) : this.say("error", text)))
    const first = controlsOf(this.form, "[aria-invalid=true]")[0]
    first?.focus({ preventScroll: true })
    const focused = first === document.activeElement ? first : messages[messages.length - 1]
    focused.focus({ preventScroll: true })
    focused.scrollIntoView({ block: "center" })
  }

  /**
   * Shows an error below a field and makes the field invalid, until it is changed.
   * @param {Control[]} field
   * @param {string} text
   * @param {ChildNode} place
   */
  mark(field, text, place) {
    const message = createMessage("error", text)
    place.after(message)
    const { signal } = this.shown
    /**
     * @param {Control} control
     * @param {string} id
     */
    const describe = (control, id) => {
      const others = control.getAttribute("aria-describedby")?.replace(message.id, "") ?? ""
      control.setAttribute("aria-describedby", `${id} ${others}`.trim())
      control.ariaInvalid = id ? "true" : null
    }
    const unmark = () => {
      message.remove()
      for (const control of field) {
        if (control.validationMessage === text) control.setCustomValidity("")
        describe(control, "")
      }
    }
    signal.addEventListener("abort", unmark)
    for (const control of field) {
      if (control.validity.valid) control.setCustomValidity(text)
      control.classList.remove("is-valid")
      describe(control, message.id)
    }
    // The files' limits count them together, so a change to any may be the cure.
    const causes = field[0].type === "file" ? controlsOf(this.form, "[type=file]") : field
    for (const control of causes) control.addEventListener("input", unmark, { signal })
    return message
  }
}

/**
 * @param {Problem} problem
 * @param {Control[]} controls
 * @param {Texts} texts
 */
function wordingOf({ code, field = "", message, hint = "", bound = "" }, controls, texts) {
  const label = controls[0] ? labelOf(controls) : ""
  const type = code.startsWith("REQUIRED") ? controls[0]?.type : ""
  const choice = type === "checkbox" && !controls[1] ? "unticked" : /checkbox|radio/.test(type) && !label && "unchosen"
  const text =
    texts[`error.${choice || code.toLowerCase()}`] ??
    (message ? undefined : texts[controls[0] ? "error.invalid" : "error.network"])
  const worded = text?.replace(/{(field|bound)}/g, (_, name) => (name === "bound" ? bound : label || field))
  // The page's own label says more than the field's name, which is all that the server knows.
  return `${label || choice ? (worded ?? message) : (message ?? worded)} ${hint}`.trim()
}
