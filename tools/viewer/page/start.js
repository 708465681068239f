// The one script that the page has as plain text. It runs the others, which come compressed.
/* exported inflate, textIn, runScript */
"use strict";

function fromBase64(text) {
  if (Uint8Array.fromBase64) {
    return Uint8Array.fromBase64(text);
  }
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) {
    bytes[i] = binary.charCodeAt(i);
  }
  return bytes;
}

async function inflate(base64) {
  const stream = new Response(fromBase64(base64)).body.pipeThrough(new DecompressionStream("deflate-raw"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Of a parcel from text_parcel().
async function textIn(parcel) {
  return new TextDecoder().decode(await inflate(parcel.split("\n")[1]));
}

async function runScript(parcel) {
  document.head.append(Object.assign(document.createElement("script"), { text: await textIn(parcel) }));
}

runScript(document.querySelector(".script-data").textContent);
