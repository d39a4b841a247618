import { addStyle } from "./feedback.js"
import { Sender } from "./sender.js"
import { served } from "./served.js"

/** @type {WeakMap<HTMLFormElement, Sender>} */
const senders = new WeakMap()

/**
 * Gives a sender if the form posts to this Postfach. Attributes are read, as a field may be named `action`.
 * @param {unknown} form
 * @param {Element | null} [button]
 */
function senderOf(form, button) {
  if (!(form instanceof HTMLFormElement)) return undefined
  /** @param {string} name */
  const attribute = name => button?.getAttribute(`form${name}`) ?? form.getAttribute(name) ?? ""
  const { href } = Object.assign(document.createElement("a"), { href: attribute("action") })
  const url = href.replace(/\/?([?#].*)?$/, "")
  const isOurs = served.urls.some(own => url.startsWith(`${own}/f/`) || url.startsWith(`${own}/p/`))
  if (!isOurs || attribute("method").toLowerCase() !== "post") return undefined
  if (senders.get(form)?.url !== url) senders.set(form, new Sender(form, url))
  return senders.get(form)
}

/** @param {Event} event */
const controlAt = ({ target }) =>
  /** @type {HTMLInputElement | null} */ (
    target instanceof Element ? target.closest("button,input,textarea,select") : null
  )

/** Listens at the window, so that it finds forms that come later and the page's own listeners go first. */
function takeOver() {
  addStyle()
  addEventListener("focusin", event => {
    senderOf(controlAt(event)?.form)
      ?.loadSettings()
      .catch(() => null)
  })

  // A page's own call of checkValidity fires `invalid` too. Only a click on the button is a wish to send.
  /** @type {Sender | undefined} */
  let clicked
  addEventListener("click", event => {
    const button = controlAt(event)
    clicked = button?.type === "submit" ? senderOf(button.form, button) : undefined
    setTimeout(() => (clicked = undefined))
  })
  addEventListener(
    "invalid",
    event => {
      if (!clicked || event.defaultPrevented || controlAt(event)?.form !== clicked.form) return
      event.preventDefault()
      clicked.showInvalid()
    },
    true,
  )

  addEventListener("submit", event => {
    const { target, submitter } = /** @type {SubmitEvent} */ (event)
    const sender = event.defaultPrevented ? undefined : senderOf(target, submitter)
    if (!sender) return
    event.preventDefault()
    sender.send(new FormData(sender.form, submitter))
  })
}

// Without HTTPS a browser offers no cryptography, and the form is sent as if there were no script.
if (isSecureContext) takeOver()
