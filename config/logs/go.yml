# Go: the compiler, `go test`, `go vet` and golangci-lint.

- name: go test
  pattern: '^\s*--- FAIL: '
  weight: 90
  before: 3
  after: 16
- name: go package
  pattern: '^FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])'
  weight: 74
  after: 0
  specific: false
- name: go compiler and linters
  pattern: '^(?:vet: )?\S+\.go:\d+:\d+: '
  weight: 86
  before: 1
  after: 3
- name: go panic
  pattern: '^(?:panic|fatal error): |^WARNING: DATA RACE'
  weight: 90
  before: 1
  after: 16
- name: testify
  pattern: '^\s+Error Trace:\s'
  weight: 88
  before: 1
  after: 10
  specific: false
- name: ginkgo
  pattern: '^\s*(?:• (?:Failure|\[FAILED\])|\[(?:FAIL|Fail|FAILED)\] )'
  weight: 80
  after: 12
  specific: false
- name: go modules
  pattern: '^go: .*(?:requires go|updates to go\.mod|missing go\.sum|unknown revision|invalid version|no such tool|errors parsing|cannot find main)|^package \S+: (?:cannot|unrecognized)'
  weight: 78
