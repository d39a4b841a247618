// Finds where a field's message breaks no layout.
/** @import {Control} from "./served.js" */
import { isShown, parentOf } from "./controls.js"

/** @param {Node} node */
function boxOf(node) {
  const range = document.createRange()
  range.selectNode(node)
  return range.getBoundingClientRect()
}

// In pixels. In less, a message would break within its words.
const MIN_WIDTH = 120

/**
 * Whether a message would break this wrapper of a field: by standing in a row, in too little room, or by making it
 * taller, which moves whatever the page has laid over the control.
 * @param {HTMLElement} wrapper
 * @param {Element} inner The field with its wrappers so far.
 */
function hasNoRoom(wrapper, inner) {
  const { display, flexDirection, gridTemplateColumns, position } = getComputedStyle(wrapper)
  // A message that spans an `auto-fit` grid would open its collapsed columns, and squeeze the others.
  const hasCollapsedColumns = gridTemplateColumns.split(" ").includes("0px")
  const isRow = /^inline|^table(?!-cell)|contents|^flex row/.test(`${display} ${flexDirection}`)
  const isTight = wrapper.clientHeight <= boxOf(inner).height + 4
  const hasOverlay =
    position !== "static" &&
    [...wrapper.children].some(one => one !== inner && isShown(one) && getComputedStyle(one).position === "absolute")
  return isRow || hasCollapsedColumns || isTight || hasOverlay || wrapper.clientWidth < MIN_WIDTH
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
    if (field.every(one => parent.contains(one)) && !(isShown(parent) && hasNoRoom(parent, end))) break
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
