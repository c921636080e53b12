# Rust: rustc, clippy, cargo and nextest.

- name: rustc
  pattern: '^\s*error\[E\d+\]: '
  weight: 88
  after: 14
- name: cargo and clippy
  pattern: '^error: \S'
  weight: 68
  after: 12
- name: panic
  pattern: 'thread ''.*'' (?:\(\d+\) )?(?:panicked at|has overflowed)'
  weight: 88
  before: 2
  after: 8
  specific: false
- name: cargo test output
  pattern: '^---- .* stdout ----$'
  weight: 84
  after: 3
  specific: false
- name: cargo test
  pattern: '^test .* \.\.\. FAILED$|^\s*(?:FAIL|SIG[A-Z]+|TIMEOUT) \[ *[\d.]+s\] |^test result: FAILED|^\s*Summary \[.* failed'
  weight: 76
  after: 0
  specific: false

- name: cargo wrap-up
  pattern: '^error: (?:aborting due to|test (?:run )?failed|build failed)|^warning: build failed, waiting|^For more information about (?:this|an) error|^\s+cargo::?(?:rerun|rustc)-|^To learn more, run the command again'
  ignore: true
