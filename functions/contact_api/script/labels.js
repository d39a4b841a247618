// Finds what a page calls its fields.
/** @import {Control} from "./served.js" */
import { attr, controlsOf, fieldOf, parentOf } from "./controls.js"

const CONTROLS = "input:not([type=hidden]),select,textarea"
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
 * A label without `for` that stands just before a field, or before the wrappers that hold only that field.
 * @param {Control[]} field
 */
function labelBefore(field) {
  for (let at = /** @type {Element | null} */ (field[0]); at; at = parentOf(at)) {
    if ([...at.querySelectorAll(CONTROLS)].some(one => !field.includes(/** @type {Control} */ (one)))) return
    const before = at.previousElementSibling
    if (before instanceof HTMLLabelElement && !before.control) return textOf(before)
    if (before) return
  }
}

/** @param {Control} control */
const ownLabelOf = control => textOf(control.labels?.[0]) || ariaLabelOf(control)

/** @param {Control[]} field */
const isGroup = ([{ type }, second]) => type === "radio" || (type === "checkbox" && !!second)

/**
 * A field's label, legend or ARIA name. Other text nearby is never taken, as a wrong label is worse than none.
 * @param {Control[]} field
 */
export function labelOf(field) {
  const [first] = field
  if (isGroup(field)) {
    const box = first.closest("fieldset,[role$=group]")
    const isOwnBox = !box?.querySelector(`:is(${CONTROLS}):not([name="${CSS.escape(first.name)}"])`)
    return (isOwnBox && (ariaLabelOf(box) || textOf(box?.querySelector("legend")))) || labelBefore(field) || ""
  }
  // A label around a file input is its button, and says "Choose a file".
  if (first.type === "file" && first.closest("label")) return labelBefore(field) || ownLabelOf(first) || ""
  const [label, other] = field.map(ownLabelOf)
  return other && other !== label ? "" : label || labelBefore(field) || ""
}

/**
 * The value and the words of each chosen option.
 * @param {Control[]} field
 */
const optionsOf = field =>
  field.flatMap(one =>
    one instanceof HTMLSelectElement
      ? [...one.selectedOptions].map(({ value, label }) => [value, label])
      : /** @type {HTMLInputElement} */ (one).checked
        ? [[one.value, ownLabelOf(one) ?? ""]]
        : [],
  )

/** @param {string | null | undefined} text */
const cut = text => [...(text ?? "")].slice(0, 201).join("")

/**
 * The fields' labels, as the JSON from which the server words a notification. It also names the fields that send
 * nothing until something is chosen, so that the server does not take them for missing from the page.
 * @param {HTMLFormElement} form
 * @param {FormData} data
 */
export function describeLabels(form, data) {
  const names = new Set([
    ...data.keys(),
    ...controlsOf(form, "input[name]:enabled,select[name]:enabled").map(one => one.name),
  ])
  const labels = [...names].slice(0, 100).flatMap(name => {
    if (!data.has(name)) return { field: name }
    const field = fieldOf(form, name)
    if (!field.length) return []
    const [{ type, value }] = field
    const text = labelOf(field)
    const isLoneBox = type === "checkbox" && !field[1]
    // An unticked box is sent only where a hidden field of its name stands in for it.
    const isChecked = data.getAll(name).includes(value)
    return {
      field: name,
      text: cut(text),
      placeholder: cut(attr(field[0], "placeholder")),
      // Without a label, only its value says what was ticked.
      is_ticked: isLoneBox && (text || !isChecked || /^(on|1|true|yes|ja)?$/i.test(value)) ? isChecked : null,
      options: isLoneBox ? [] : optionsOf(field).map(([value, words]) => [value, cut(words)]),
      is_date: type.startsWith("date"),
    }
  })
  return JSON.stringify(labels)
}
