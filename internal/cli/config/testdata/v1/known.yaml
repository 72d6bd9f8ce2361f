# Version 1 of the format. Every later release must read this file as it is.
version: 1
known:
  # Waits for the new gateway.
  - id: scope.tenants
    reason: keys are global
  - id: conflict.each-field
    operation: orders
    subjects: [qty]
    reason: the quantity is left out of the fingerprint
