import { call } from "./api.js"

/** @param {string} hex */
const bytesOf = hex => Uint8Array.from(hex.match(/../g) ?? [], pair => Number.parseInt(pair, 16))

/** @param {ArrayBuffer} buffer */
const hexOf = buffer => Array.from(new Uint8Array(buffer), byte => byte.toString(16).padStart(2, "0")).join("")

/**
 * ALTCHA's proof of work. The browser derives the keys off the main thread, so no worker is needed.
 * @param {string} formUrl
 */
export async function solveCaptcha(formUrl) {
  const challenge = await call(`${formUrl}/challenge`)
  const { nonce, salt, cost, keyLength, keyPrefix } = challenge.parameters
  const algorithm = { name: "PBKDF2", hash: "SHA-256", salt: bytesOf(salt), iterations: cost }
  for (let counter = 0; ; counter++) {
    const password = bytesOf(nonce + counter.toString(16).padStart(8, "0"))
    const key = await crypto.subtle.importKey("raw", password, "PBKDF2", false, ["deriveBits"])
    const derivedKey = hexOf(await crypto.subtle.deriveBits(algorithm, key, keyLength * 8))
    if (derivedKey.startsWith(keyPrefix)) return btoa(JSON.stringify({ challenge, solution: { counter, derivedKey } }))
  }
}
