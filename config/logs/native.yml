# C, C++, CUDA, Fortran, Swift and Haskell: compilers, linkers, build systems and test runners.

- name: compiler error
  pattern: '\S(?::\d+|\(\d+(?:,\d+)*\) ?|:\d+-\d+|\)):? (?:fatal |Fatal |catastrophic )?[Ee]rror(?: [A-Z]+\d+| #\d+(?:-D)?)?:'
  weight: 86
  before: 2
  after: 6
- name: compiler driver
  pattern: '\b(?:cc1|cc1plus|gcc|g\+\+|c\+\+|cc|clang|clang\+\+|hipcc|xcodebuild): (?:fatal |internal compiler )?error:|^(?:nvcc|ptxas) (?:fatal|error) '
  weight: 76
  before: 2
  after: 3
- name: compiler warning
  pattern: '\S:\d+(?::\d+)?: [Ww]arning:'
  weight: 34
  after: 4
- name: linker
  pattern: 'undefined reference to|multiple definition of|[Uu]ndefined symbols?(?::| for)|error LNK\d+|\bld(?:\.\w+)?: (?:cannot find|error|library .*not found)'
  weight: 86
  before: 2
  after: 3
- name: make
  pattern: '^\S*make(?:\[\d+\])?: \*\*\* |recipe for target .* failed|^ninja: build stopped|^error: [Rr]ecipe \S+ failed'
  weight: 44
  before: 8
  after: 1
  specific: false
- name: make target
  pattern: '\*\*\* (?:No rule to make target|No targets specified|missing separator)|^ninja: error: '
  weight: 76
  after: 1
- name: ninja
  pattern: '^\s*FAILED: '
  weight: 70
  specific: false
- name: cmake
  pattern: '^\s*CMake Error'
  weight: 86
  after: 12
- name: configure
  pattern: '^configure: error: |meson\.build:\d+:\d+: ERROR'
  weight: 86
  before: 1
  after: 3
- name: googletest assertion
  pattern: '(?:\d|unknown file): Failure$'
  weight: 92
  before: 1
  after: 10
- name: googletest result
  pattern: '\[  FAILED  \] '
  weight: 72
  after: 1
  specific: false
- name: catch2, doctest and boost
  pattern: ':\d+: (?:FAILED:|(?:FATAL )?ERROR: )|\(\d+\): (?:fatal )?error:? in "'
  weight: 90
  before: 4
  after: 8
- name: ctest
  pattern: 'Test +#\d+: .*\*\*\*(?:Failed|Exception|Timeout|Not Run)|^The following tests FAILED:'
  weight: 72
  after: 10
  specific: false
- name: bazel error
  pattern: '^ERROR: \S+:\d+:\d+: '
  weight: 78
  after: 6
- name: bazel test
  pattern: '^@*[\w.~+-]*//\S+ +(?:FAILED|TIMEOUT)\b'
  weight: 70
  after: 1
  specific: false
- name: xcode summary
  pattern: '^\s*(?:Failing tests|Testing failed|The following build commands failed):|\w, XCTAssert\w* failed|\)\) failed: '
  weight: 78
  before: 1
  after: 12
  specific: false
- name: xcpretty and swift testing
  pattern: '(?:❌|\[x\]) +/\S+:\d+|✘ Test .* recorded an issue'
  weight: 86
  after: 6
- name: cocoapods
  pattern: '^\s*- ERROR \||^\[!\] '
  weight: 70
  before: 2
  after: 8
- name: cabal and stack
  pattern: '^cabal(?:\.exe)?: |^Error: \[S-\d+\]|^--  While building'
  weight: 58
  before: 2
  after: 10
  specific: false
- name: automake and lit
  pattern: '^(?:FAIL|XPASS|UNRESOLVED): \S|^\*+ TEST .* FAILED \*+$'
  weight: 72
  after: 10
  specific: false
- name: ghc and ocaml
  pattern: '\.l?hs:[\d(][\d:,()-]*:$|^File "\S+", lines? [\d-]+, characters [\d-]+:$'
  weight: 72
  after: 10
  specific: false
- name: latex
  pattern: '^! (?:LaTeX Error|Undefined control|Package \S+ Error|Emergency stop|Missing|Font )'
  weight: 84
  after: 8
