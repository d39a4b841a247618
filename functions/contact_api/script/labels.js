// Finds what a page calls its fields.
/** @import {Control} from "./served.js" */
import { fieldOf, parentOf } from "./controls.js"

/** @param {Node | null | undefined} node */
function textOf(node) {
  const copy = document.createElement("p")
  if (node) copy.append(node.cloneNode(true))
  for (const inner of copy.querySelectorAll("select,textarea,script,style,.postfach-error")) inner.remove()
  return copy.textContent.replace(/\s+/g, " ").replace(/^[ *]+|[ *:]+$/g, "")
}

/** @param {Element | null} element */
const ariaLabelOf = element =>
  textOf(document.getElementById(element?.getAttribute("aria-labelledby")?.split(" ")[0] ?? "")) ||
  element?.getAttribute("aria-label")

/**
 * The text that stands before a group of options, unless another control lies between.
 * @param {Control} first
 */
function headingOf(first) {
  for (let at = /** @type {Element | null} */ (first.closest("label") ?? first); at; at = parentOf(at)) {
    for (let node = at.previousSibling; node; node = node.previousSibling) {
      const isOwnLabel = node instanceof HTMLLabelElement && node.control === first
      const controls = "input:not([type=hidden]),select,textarea"
      if (node instanceof Element && (node.matches(controls) || node.querySelector(controls))) return ""
      if (!isOwnLabel && textOf(node)) return textOf(node)
    }
  }
}

/** @param {Control[]} field */
export function labelOf([first, second]) {
  if (first.type === "radio" || (second && first.type === "checkbox")) {
    const box = first.closest("fieldset,[role=radiogroup],[role=group]")
    const isOwnBox = !box?.querySelector(`input:not([type=hidden],[name="${CSS.escape(first.name)}"]),select,textarea`)
    return (isOwnBox && (ariaLabelOf(box) || textOf(box?.querySelector("legend")))) || headingOf(first) || ""
  }
  return textOf(first.labels?.[0]) || ariaLabelOf(first) || first.getAttribute("placeholder") || ""
}

/**
 * The labels of the fields that are sent, as the JSON from which the server words a notification.
 * @param {HTMLFormElement} form
 * @param {FormData} data
 */
export function describeLabels(form, data) {
  const labels = [...new Set(data.keys())].slice(0, 100).flatMap(name => {
    const field = fieldOf(form, name)
    if (!field.length) return []
    const [{ type, value }] = field
    const text = labelOf(field)
    const saysNoMore = value === text || /^(on|1|x|true|yes|ja|checked|accept(ed)?)?$/i.test(value)
    const isTicked = type === "checkbox" && !field[1] && saysNoMore && data.getAll(name).includes(value)
    return { field: name, text: [...text].slice(0, 201).join(""), is_ticked: isTicked }
  })
  return JSON.stringify(labels)
}
