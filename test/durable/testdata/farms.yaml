openapi: 3.1.0
info: {title: Farms, version: "1"}
paths:
  /farms/{farm}/goats:
    post: &one
      responses: {"200": {description: A goat., content: {application/json: {example: {id: 1, name: Billy}}}}}
    get: {responses: {"200": {description: All., content: {application/json: {example: [{id: 1, name: Billy}]}}}}}
  /farms/{farm}/goats/{id}: {get: *one, patch: *one, delete: {responses: {"204": {description: Gone.}}}}
  /goats/{id}: {get: *one}
