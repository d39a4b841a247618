// Reads a form and its controls.
/** @import {Control} from "./served.js" */

/**
 * A node with its own properties and methods. On a form, a field hides the property that has its name.
 * @template {EventTarget} T
 * @param {T} node
 */
export const own = node =>
  node instanceof HTMLFormElement
    ? new Proxy(node, {
        get(_, name) {
          const value = Reflect.get(HTMLFormElement.prototype, name, node)
          return value?.bind?.(node) ?? value
        },
      })
    : node

/**
 * @param {HTMLFormElement} form
 * @param {string} [selector]
 */
export const controlsOf = (form, selector = "input,textarea,select") =>
  /** @type {Control[]} */ ([...own(form).elements].filter(element => element.matches(selector)))

/**
 * The controls that a person sees as the field of this name.
 * @param {HTMLFormElement} form
 * @param {string} name
 */
export const fieldOf = (form, name) =>
  controlsOf(form).filter(one => [name, `${name}[]`].includes(one.name) && one.type !== "hidden")

/** @param {Element} element */
export const isShown = element => element.getClientRects().length > 0

/**
 * An element's parent, unless that is a form.
 * @param {Element} element
 */
export const parentOf = ({ parentElement }) => (parentElement instanceof HTMLFormElement ? null : parentElement)

/**
 * @param {Element | null | undefined} element
 * @param {string} name
 */
export const attr = (element, name) => element && own(element).getAttribute(name)

/**
 * @param {EventTarget} node
 * @param {string} type
 * @param {(event: Event) => unknown} listener
 * @param {AddEventListenerOptions | boolean} [options]
 */
export const on = (node, type, listener, options) => own(node).addEventListener(type, listener, options)
