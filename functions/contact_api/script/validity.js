// Words the browser's own validation in the page's language.
/** @import {Control, Problem} from "./served.js" */
import { attr } from "./controls.js"

/**
 * @param {Control} control
 * @param {string} language
 * @returns {Problem}
 */
export function problemOf(control, language) {
  const { validity, name: field, type, title, validationMessage } = control
  const problem = { code: "INVALID", field, control }
  if (validity.valueMissing) return { ...problem, code: "REQUIRED_FIELD_EMPTY" }
  if (validity.typeMismatch && type === "email") return { ...problem, code: "TYPE_EMAIL" }
  const broken = [validity.rangeUnderflow, validity.rangeOverflow, validity.tooShort, validity.tooLong]
  const bound = ["min", "max", "minlength", "maxlength"][broken.indexOf(true)]
  if (!bound) return { ...problem, hint: validity.customError ? validationMessage : title }
  const limit = attr(control, bound) ?? ""
  const tag = /^[a-z]{2}\b/i.exec(language)?.[0]
  const shown = type === "date" ? new Date(limit).toLocaleDateString(tag, { timeZone: "UTC" }) : limit
  return { ...problem, code: bound.toUpperCase(), bound: shown }
}
