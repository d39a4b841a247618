import { absolute } from "./api.js"
import { attr, on, own } from "./controls.js"
import { addStyle } from "./feedback.js"
import { Sender } from "./sender.js"
import { served } from "./served.js"

/** @type {WeakMap<HTMLFormElement, Sender>} */
const senders = new WeakMap()

/**
 * Gives a sender if the form posts to this Postfach.
 * @param {unknown} form
 * @param {Element | null} [button]
 */
function senderOf(form, button) {
  if (!(form instanceof HTMLFormElement)) return null
  /** @param {string} name */
  const attribute = name => attr(button, `form${name}`) ?? attr(form, name) ?? ""
  const url = absolute(attribute("action")).replace(/\/?([?#].*)?$/, "")
  const isOurs = served.urls.some(base => url.startsWith(`${base}/f/`) || url.startsWith(`${base}/p/`))
  if (!isOurs || attribute("method").toLowerCase() !== "post") return null
  if (senders.get(form)?.url !== url) senders.set(form, new Sender(form, url))
  return senders.get(form)
}

/** @param {Event} event */
const controlAt = ({ target }) =>
  /** @type {HTMLInputElement | null} */ (
    target instanceof Element ? own(target).closest("button,input,textarea,select") : null
  )

/**
 * Calls `last` once the page's own listeners have had an event, even if one of them stops its propagation.
 * @param {Event} event
 * @param {() => void} last
 */
function afterThePage(event, last) {
  const listening = new AbortController()
  const { signal } = listening
  const finish = () => {
    if (!signal.aborted) last()
    listening.abort()
  }
  const check = () => (event.cancelBubble || event.currentTarget === window) && finish()
  for (const node of event.composedPath())
    for (const capture of [true, false]) on(node, event.type, check, { capture, signal })
  event.stopImmediatePropagation = () => {
    Event.prototype.stopImmediatePropagation.call(event)
    queueMicrotask(() => event.eventPhase && finish())
  }
  setTimeout(() => listening.abort())
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault()
  event.stopImmediatePropagation()
}

/** Listens at the window, so that it finds forms that come later. */
function takeOver() {
  /**
   * @param {string} type
   * @param {(event: Event) => void} listener
   */
  const capture = (type, listener) => addEventListener(type, listener, true)
  addStyle()
  capture("focusin", event => {
    senderOf(controlAt(event)?.form)
      ?.loadSettings()
      .catch(() => null)
  })

  // A page's own call of checkValidity fires `invalid` too. Only a click on the button is a wish to send.
  /** @type {Sender | null | undefined} The sender of the form in which a click is being handled. */
  let clicked
  let isWish = false
  capture("click", event => {
    const button = controlAt(event)
    clicked = senderOf(button?.form, button)
    isWish = /submit|image/.test(button?.type ?? "")
    if (isWish && clicked?.isSecondClick) swallow(event)
    else if (!clicked?.busy) clicked?.noteControls(/button|submit|image/.test(button?.type ?? "") ? button : null)
    setTimeout(() => (clicked = null))
  })
  capture("invalid", event => {
    if (!isWish || !clicked || event.defaultPrevented || controlAt(event)?.form !== clicked.form) return
    event.preventDefault()
    clicked.showInvalid()
  })

  capture("submit", event => {
    const { target, submitter } = /** @type {SubmitEvent} */ (event)
    const sender = senderOf(target, submitter)
    if (sender?.isSecondClick && sender !== clicked) return swallow(event)
    if (sender !== clicked) sender?.noteControls(sender.putBack ? null : submitter)
    afterThePage(event, () => {
      // A listener may have changed the form's action.
      const latest = event.defaultPrevented ? null : senderOf(target, submitter)
      if (latest) event.preventDefault()
      latest?.send(submitter)
    })
  })

  // This method fires no event. jQuery Validate and many pages call it after their own checks.
  const { submit } = HTMLFormElement.prototype
  HTMLFormElement.prototype.submit = function () {
    const sender = senderOf(this)
    if (sender) sender.send()
    else submit.call(this)
  }
}

// Without HTTPS a browser offers no cryptography, and the form is sent as if there were no script.
if (isSecureContext) takeOver()
