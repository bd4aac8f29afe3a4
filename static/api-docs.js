const root = document.getElementById("api-docs");

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

// For screen readers: Swagger UI leaves its title outside every landmark, and skips a level of headings.
function mendOutline() {
  Object.assign(root.querySelector(".information-container"), { role: "region", ariaLabel: "About the API" });
  for (const heading of root.querySelectorAll("h3.opblock-tag")) heading.ariaLevel = 2;
}

SwaggerUIBundle({
  domNode: root,
  url: root.dataset.schema,
  onComplete: mendOutline,
  validatorUrl: null, // its default would send the schema's address to swagger.io
  defaultModelsExpandDepth: -1,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, "X-CSRFToken": root.dataset.csrf } }),
});
