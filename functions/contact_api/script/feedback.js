/** @import {Control, Problem, Texts} from "./served.js" */

// Any rule of the site's own outranks these styles.
const STYLE = `:where(.postfach-error,.postfach-success,.postfach-progress){display:block;box-sizing:border-box;
flex-basis:100%;grid-column:1/-1;margin:.5em 0;padding:.5em .75em;border-radius:4px;overflow-wrap:anywhere}
:where(.postfach-error){background:#fdf0ee;color:#8a1c12}:where(.postfach-success){background:#e8f5ec;color:#14532d}
:where(.postfach-progress){padding:0}:where(.postfach-progress progress){display:block;width:100%}`

/** Adds the styles as a constructed style sheet, as a strict CSP allows no style element. */
export function addStyle() {
  if (!document.adoptedStyleSheets) return
  const sheet = new CSSStyleSheet()
  sheet.replaceSync(STYLE)
  document.adoptedStyleSheets = [sheet, ...document.adoptedStyleSheets]
}

/** @param {HTMLFormElement} form */
export const controlsOf = form =>
  /** @type {Control[]} */ ([...form.elements].filter(element => element.matches("input,textarea,select")))

/** @param {Control[]} group */
function labelOf([control, ...others]) {
  const legend = others.length ? control.closest("fieldset")?.querySelector("legend") : null
  const label = /** @type {Element | undefined} */ ((legend ?? control.labels?.[0])?.cloneNode(true))
  for (const inner of label?.querySelectorAll("select,textarea") ?? []) inner.remove()
  const text = label?.textContent ?? control.getAttribute("aria-label") ?? control.getAttribute("placeholder") ?? ""
  return text.replace(/\s+/g, " ").replace(/^[\s*]+|[\s*:]+$/g, "")
}

/**
 * A message follows the label that wraps or follows the control, and so is no part of its name.
 * @param {Control} control
 */
function endOf(control) {
  const next = control.nextElementSibling
  return control.closest("label") ?? (next && next === control.labels?.[0] ? next : control)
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
    const message = this.form.appendChild(createMessage(kind, text))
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
   * @param {(Problem & {hint?: string, control?: Control})[]} problems
   * @param {Texts} texts
   */
  problems(problems, texts) {
    this.clear()
    const visible = controlsOf(this.form).filter(control => control.getClientRects().length)
    let general
    for (const { code, field, message, hint = "", control } of problems) {
      const group = visible.filter(one => (field ? [field, `${field}[]`].includes(one.name) : one === control))
      const label = group.length ? labelOf(group) : ""
      // The page's own label says more than the field's name, which is all that the server knows.
      const isUnticked = code.startsWith("REQUIRED") && group.length === 1 && group[0].type === "checkbox"
      const own = texts[`error.${isUnticked ? "unticked" : code.toLowerCase()}`]?.replaceAll(
        "{field}",
        () => label || field || "",
      )
      const text = `${(label ? (own ?? message) : (message ?? own)) ?? texts["error.network"]} ${hint}`.trim()
      if (group.length) this.mark(group, text)
      else general = this.say("error", text)
    }
    const first = visible.find(control => control.getAttribute("aria-invalid") === "true") ?? general
    first?.focus({ preventScroll: true })
    first?.scrollIntoView({ block: "center" })
  }

  /**
   * Shows an error beside a field, until the field is changed.
   * @param {Control[]} group
   * @param {string} text
   */
  mark(group, text) {
    const message = createMessage("error", text)
    endOf(group[group.length - 1]).after(message)
    const { signal } = this.shown
    const described = group.map(control => control.getAttribute("aria-describedby"))
    const unmark = () => {
      message.remove()
      group.forEach((control, at) => {
        control.removeAttribute("aria-invalid")
        if (described[at]) control.setAttribute("aria-describedby", described[at])
        else control.removeAttribute("aria-describedby")
      })
    }
    signal.addEventListener("abort", unmark)
    group.forEach((control, at) => {
      control.setAttribute("aria-invalid", "true")
      control.setAttribute("aria-describedby", `${message.id} ${described[at] ?? ""}`.trim())
      control.addEventListener("input", unmark, { signal })
    })
  }
}
