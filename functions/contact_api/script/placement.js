// Finds where a field's message breaks no layout.
/** @import {Control} from "./served.js" */
import { isShown, parentOf } from "./controls.js"

/** @param {Node} node */
function boxOf(node) {
  const range = document.createRange()
  range.selectNode(node)
  return range.getBoundingClientRect()
}

/**
 * The node after which a message stands below a whole field, or nothing if the field is out of sight.
 * @param {Control[]} field
 */
export function placeBelow(field) {
  const last = field[field.length - 1]
  const label = last.labels?.[0]
  // A page may hide a control, and show a button or a widget in its place.
  const standIn = last.type === "file" ? label : last.nextElementSibling
  /** @type {Element} */
  let end = last.closest("label") ?? (!isShown(last) && standIn && isShown(standIn) ? standIn : last)
  for (let parent = parentOf(end); parent; parent = parentOf(end)) {
    const { display, flexDirection } = getComputedStyle(parent)
    const isRow = /^inline|^table(?!-cell)|contents|^flex row/.test(`${display} ${flexDirection}`)
    // A label that floats over its control shares a wrapper with it.
    const isWrapper = label && parent.contains(label) && parent.clientHeight <= last.offsetHeight
    if (!(isRow || isWrapper || field.some(one => !parent.contains(one)))) break
    end = parent
  }
  if (!isShown(end) && !isShown(parentOf(end) ?? end)) return null
  /** @type {ChildNode} */
  let place = end
  for (let next = end.nextSibling; next; next = next.nextSibling) {
    const { top, width } = boxOf(next)
    if (width && isShown(end) && top >= boxOf(end).bottom - 1 && next !== label) break
    if (width) place = next
  }
  return place
}
