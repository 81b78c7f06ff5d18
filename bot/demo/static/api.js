// Requests to the demo server, and the files that they carry.
import { translate } from "./i18n.js";

const MAX_PHOTO_BYTES = 10 * 2 ** 20;

// Returns the parsed response, or throws an Error whose message can be shown to the user.
export async function postJson(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) }).catch(() => null);
  if (!response) throw new Error(translate("disconnected"));
  if (response.status === 413) throw new Error(translate("tooLarge"));
  const result = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(translate("errors")[result.error] ?? result.error);
  return result;
}

// Resolves to `file` as the server's UploadedFile, with its data in Base64.
export function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    const isPhoto = /^image\/(png|jpeg|gif|webp)$/.test(file.type) && file.size <= MAX_PHOTO_BYTES;
    reader.onload = () => resolve({ name: file.name, is_photo: isPhoto, data: reader.result.split(",")[1] ?? "" });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

// Converts `name`.svg to a PNG file, because Telegram does not accept SVG as a photo.
export async function loadSamplePhoto(name) {
  const image = Object.assign(new Image(), { src: `${name}.svg` });
  await image.decode();
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d").drawImage(image, 0, 0);
  return new File([await canvas.convertToBlob()], `${name}.png`, { type: "image/png" });
}
