# Add to .gitlab-ci.yml. It expects a copy or submodule of idemspec in tools/idemspec, and the variables
# that idemspec.yaml names as masked CI/CD variables.
idempotency:
  image: golang:1.26
  # Two runs at once would move each other's counter.
  resource_group: idempotency-staging
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  script:
    - GOWORK=off go -C tools/idemspec install ./cmd/idemspec
    - idemspec check --yes --baseline known.yaml --junit idemspec.xml --html idemspec.html
  artifacts:
    when: always
    expose_as: Idempotency report
    paths: [idemspec.html]
    reports:
      junit: idemspec.xml
