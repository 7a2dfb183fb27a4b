# Include from .gitlab-ci.yml. It needs the variables LANEWISE_SERVER and (masked) LANEWISE_TOKEN, a
# lanewise.toml, and an image or a runner that has `lanewise` and your compiler. If that does not
# trust the server's certificate, set LANEWISE_TLS_CA to the CA's file.
.lanewise:
  variables:
    GIT_DEPTH: "0" # The baseline is found through the history.
  before_script:
    - git fetch origin "$CI_DEFAULT_BRANCH"
    - cmake -B build && cmake --build build --target kernels-ir # Your lanewise_add_ir target.

# A run on the main branch is the next baseline. Its regressions are recorded, not refused.
lanewise-record:
  extends: .lanewise
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - lanewise submit

lanewise-gate:
  extends: .lanewise
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - lanewise submit --gate --report junit=lanewise.xml --report markdown=lanewise.md
  artifacts:
    when: always
    paths: [lanewise.md]
    reports:
      junit: lanewise.xml
