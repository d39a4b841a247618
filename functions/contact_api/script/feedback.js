/** @import {Control, Paragraphs, Problem, Texts} from "./served.js" */
import { create } from "./api.js"
import { attr, controlsOf, fieldOf, isShown, on, own } from "./controls.js"
import { labelOf } from "./labels.js"
import { placeBelow } from "./placement.js"

// Any rule of the site's own outranks these styles.
const STYLE = `:where(.postfach-error,.postfach-success,.postfach-progress){display:block;box-sizing:border-box;
clear:both;flex-basis:100%;grid-column:1/-1;margin:.5em 0;padding:.5em .75em;border-radius:4px;overflow-wrap:anywhere}
:where(.postfach-error){background:#fdf0ee;color:#8a1c12}:where(.postfach-success){background:#e8f5ec;color:#14532d}
:where(.postfach-progress){padding:0}:where(.postfach-progress progress){display:block;width:100%}
:where([id^=postfach-]>p){margin:.5em 0;white-space:pre-line}:where(form:has(>[id^=postfach-])){flex-wrap:wrap}`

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
 * @param {string | Paragraphs} text
 */
function createMessage(kind, text) {
  const message = create("span", {
    id: `postfach-${++messageCount}`,
    className: `postfach-${kind}`,
    role: kind === "error" ? "alert" : "status",
    tabIndex: -1,
  })
  if (typeof text === "string") message.append(text)
  else
    for (const spans of text)
      message.appendChild(create("p")).append(...spans.map(span => (span.href ? create("a", span) : span.text)))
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
   * @param {string | Paragraphs} text
   */
  say(kind, text) {
    const message = createMessage(kind, text)
    // A form that is written between a table's rows is empty and hidden, and its controls lie outside it.
    if (isShown(own(this.form))) own(this.form).append(message)
    else controlsOf(this.form, "*").pop()?.after(message)
    on(this.shown.signal, "abort", () => message.remove())
    return message
  }

  /**
   * Shows a progress bar, and gives the function that moves it.
   * @param {string} text
   */
  progress(text) {
    this.clear()
    const bar = this.say("progress", text).appendChild(create("progress"))
    bar.ariaLabel = text
    return (/** @type {number} */ share) => (bar.value = share)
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
      return {
        controls,
        text: problem.paragraphs ?? wordingOf(problem, controls, texts),
        place: controls[0] && placeBelow(controls),
      }
    })
    // The fields of one row share a place, so their messages go in from the last to the first.
    const messages = placed
      .reverse()
      .map(({ controls, text, place }) => (place ? this.mark(controls, text, place) : this.say("error", text)))
    const first = controlsOf(this.form, "[aria-invalid=true]")[0]
    const focused = first && isShown(first) ? first : messages.slice(-1)[0]
    focused.focus({ preventScroll: true })
    focused.scrollIntoView({ block: "center" })
  }

  /**
   * Shows an error below a field until the field is changed.
   * @param {Control[]} field
   * @param {string | Paragraphs} text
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
      const others = attr(control, "aria-describedby")?.replace(message.id, "") ?? ""
      control.setAttribute("aria-describedby", `${id} ${others}`.trim())
      control.ariaInvalid = id ? "true" : null
      control.classList.toggle("is-invalid", !!id)
    }
    const unmark = () => {
      message.remove()
      for (const control of field) describe(control, "")
    }
    on(signal, "abort", unmark)
    for (const control of field) describe(control, message.id)
    // The files' limits count them together, so a change to any may be the cure.
    const causes = field[0].type === "file" ? controlsOf(this.form, "[type=file]") : field
    for (const control of causes) {
      on(control, "input", unmark, { signal })
      // A text field fires `change` only when it is left, which may be after it was refused again.
      if (control.type.startsWith("select")) on(control, "change", unmark, { signal })
    }
    return message
  }
}

/**
 * @param {Problem} problem
 * @param {Control[]} controls
 * @param {Texts} texts
 */
function wordingOf({ code, field = "", message, hint = "", bound = "", control }, controls, texts) {
  const label = controls[0] ? labelOf(controls) || attr(controls[0], "placeholder") : ""
  const type = (code.startsWith("REQUIRED") && controls[0]?.type) || ""
  const hasOptions = /checkbox|radio|select/.test(type)
  const choice = type === "checkbox" && !controls[1] ? "unticked" : hasOptions && (label ? "choose" : "unchosen")
  const text = texts[`error.${choice || code.toLowerCase()}`]
  const worded = text?.replace(/{(field|bound)}/g, (_, name) => (name === "bound" ? bound : label || field))
  // The page's own label says more than the field's name, which is all that the server knows.
  const best = label || choice ? (worded ?? message) : (message ?? worded)
  return best ? `${best} ${hint}`.trim() : (control?.validationMessage ?? texts["error.network"])
}
