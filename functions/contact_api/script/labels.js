// Finds what a page calls its fields.
/** @import {Control} from "./served.js" */
import { attr, fieldOf, own, parentOf } from "./controls.js"

const NO_WORDS = "select,textarea,script,style,svg,br,small,[hidden],[aria-hidden=true],.postfach-error"

/** @param {Node | null | undefined} node */
function textOf(node) {
  const copy = document.createElement("p")
  if (node) copy.append(node.cloneNode(true))
  for (const inner of copy.querySelectorAll(NO_WORDS)) inner.replaceWith(" ")
  return copy.textContent.replace(/\s+/g, " ").replace(/^[ *]+|[ *:]+$/g, "")
}

/** @param {Element | null} element */
const ariaLabelOf = element =>
  attr(element, "aria-labelledby")
    ?.replace(/\S+/g, id => textOf(document.getElementById(id)))
    .trim() || attr(element, "aria-label")

/**
 * The one text that stands before a field. Of several it takes none, as a wrong label is worse than the field's name.
 * @param {Control[]} field
 */
function headingOf(field) {
  const borders = "h1,h2,h3,input:not([type=hidden]),select,textarea"
  for (let at = /** @type {Element | null} */ (field[0]); at; at = parentOf(at)) {
    if (field.some(one => !own(at.parentElement ?? at).contains(one))) continue
    /** @type {string[]} */
    const texts = []
    let node = at.previousSibling
    for (; node && !(node instanceof Element && (node.matches(borders) || node.querySelector(borders))); ) {
      if (textOf(node)) texts.push(textOf(node))
      node = node.previousSibling
    }
    // A text after a bare option belongs to that option.
    const isOptions = /checkbox|radio/.test(/** @type {Control | null} */ (node)?.type ?? "")
    if (texts[1] || isOptions || field.some(one => one.value === texts[0])) break
    if (texts[0] || node) return texts[0]
  }
}

/** @param {Control[]} field */
export function labelOf(field) {
  const [first, second] = field
  if (first.type === "radio" || (second && first.type === "checkbox")) {
    const box = first.closest("fieldset,[role$=group]")
    const isOwnBox = !box?.querySelector(`input:not([type=hidden],[name="${CSS.escape(first.name)}"]),select,textarea`)
    return (isOwnBox && (ariaLabelOf(box) || textOf(box?.querySelector("legend")))) || headingOf(field) || ""
  }
  const [label, other] = field.map(one => textOf(one.labels?.[0]) || ariaLabelOf(one))
  if (other && other !== label) return ""
  return label || (first.type !== "checkbox" && headingOf(field)) || attr(first, "placeholder") || ""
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
    // An unticked box is sent only where a hidden field of its name stands in for it.
    const isChecked = data.getAll(name).includes(value)
    const isTicked = type === "checkbox" && !field[1] && (saysNoMore || !isChecked) ? isChecked : null
    return { field: name, text: [...text].slice(0, 201).join(""), is_ticked: isTicked }
  })
  return JSON.stringify(labels)
}
