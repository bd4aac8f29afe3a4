// Refuse files past the limits before they are sent, not after.
const input = document.querySelector("#files");

input.addEventListener("change", () => {
  const { maxBytes, maxFiles } = input.dataset;
  const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
  let problem = "";
  if (bytes > maxBytes) problem = `That is more than the limit of ${maxBytes / 2 ** 20} MB. Split it.`;
  else if (input.files.length > maxFiles) problem = `Put more than ${maxFiles} files in a zip.`;
  input.setCustomValidity(problem);
  input.reportValidity();
});
