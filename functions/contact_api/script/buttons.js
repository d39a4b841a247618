// A page that expects to be left turns its button into a spinner, and has no code that turns it back.

/**
 * Notes how a node and all within it look, and gives the function that puts that back.
 * @param {Node} node
 * @returns {() => void}
 */
export function noteLook(node) {
  const { nodeValue } = node
  if (!(node instanceof Element)) return () => (node.nodeValue = nodeValue)
  const attributes = new Map([...node.attributes].map(({ name, value }) => [name, value]))
  const children = [...node.childNodes]
  const inner = children.map(noteLook)
  return () => {
    for (const name of node.getAttributeNames()) if (!attributes.has(name)) node.removeAttribute(name)
    for (const [name, value] of attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value)
    const now = [...node.childNodes]
    if (now.length !== children.length || now.some((one, at) => one !== children[at])) node.replaceChildren(...children)
    for (const putBack of inner) putBack()
  }
}
