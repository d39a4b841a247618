// The key by which the server knows a post that it has already. It is random, as two people may send the same.

const REPEATS_WITHIN_MS = 600_000

/** @type {{key: string, until?: number} | undefined} */
let latest

/**
 * The key for a post. The tab keeps it over a reload, until ten minutes after an answer.
 * @param {boolean} isAnswered
 */
export function keyOfPost(isAnswered = false) {
  try {
    latest = JSON.parse(sessionStorage.postfach)
  } catch {
    // There is none yet, or the browser allows no storage.
  }
  const isOver = !isAnswered && Date.now() > (latest?.until ?? Infinity)
  latest = {
    key: (!isOver && latest?.key) || crypto.randomUUID(),
    until: isAnswered ? Date.now() + REPEATS_WITHIN_MS : undefined,
  }
  try {
    sessionStorage.postfach = JSON.stringify(latest)
  } catch {
    // The key then lasts as long as the page.
  }
  return latest.key
}
