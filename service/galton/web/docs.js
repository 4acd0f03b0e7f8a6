// Without `validatorUrl: null`, Swagger UI shows a badge from another host.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#reference", deepLinking: true, validatorUrl: null });
