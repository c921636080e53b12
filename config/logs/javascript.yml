# JavaScript and TypeScript: test runners, package managers, compilers and linters.

- name: jest
  pattern: '^\s*● \S'
  weight: 90
  after: 19
- name: jest file
  pattern: '^ ?FAIL +\S+\.[cm]?[jt]sx?(?: \(.*\))?$'
  weight: 76
  after: 12
  specific: false
- name: expect
  pattern: '^\s*(?:[Ee]rror: )?expect\(.*\)\.\w+[.(]'
  weight: 72
  after: 5
  specific: false
- name: bun
  pattern: '^\(fail\) '
  weight: 88
  before: 16
  after: 0
- name: vitest
  pattern: '^\s*FAIL +\S.* > '
  weight: 90
  after: 16
- name: mocha
  pattern: '^\s*\d+ failing$'
  weight: 90
  after: 19
  specific: false
- name: karma
  pattern: '\((?:Linux|Mac OS|Windows|Android|iOS|Ubuntu)[\w .]*\) (?:\S.* FAILED|ERROR)$'
  weight: 78
  after: 8
- name: jasmine, qunit and node
  pattern: '^\s+Message:$|^(?:>> )?(?:Message|Test failed|Failed assertion): |^✖ failing tests:'
  weight: 78
  before: 2
  after: 14
  specific: false
- name: tap
  pattern: '^\s*not ok\b'
  weight: 80
  after: 12
- name: playwright
  pattern: '^\s*\d+\) (?:\[[\w -]+\] › )?\S+:\d+:\d+ › '
  weight: 88
  after: 16
- name: typescript
  pattern: '\berror TS\d+: '
  weight: 86
  after: 4
- name: eslint and stylelint
  pattern: '^\s+\d+:\d+(?:-\d+:\d+)? +(?:error|✖|×) '
  weight: 84
  before: 2
  after: 3
- name: lint warning
  pattern: '^\s+\d+:\d+(?:-\d+:\d+)? +(?:warning|⚠) '
  weight: 44
  before: 1
  after: 3
- name: prettier
  pattern: 'Code style issues (?:were )?found'
  weight: 80
  before: 6
  after: 0
  specific: false
- name: bundler error
  pattern: '^\s*(?:ERROR in \S|Module not found: |Failed to compile|error during build:|Type error: )|✘ \[ERROR\]'
  weight: 80
  before: 1
  after: 10
  specific: false
- name: npm
  pattern: '^npm (?:ERR!|error) (?:code E[^L]|40\d |notarget|ERESOLVE|Could not resolve dep|Conflicting peer|[Mm]issing|Invalid|Unexpected|`npm ci`|enoent|network|No compatible|cb\(\))'
  weight: 72
  after: 12
  specific: false
- name: yarn and pnpm
  pattern: '^error (?:An unexpected error|Your lockfile|Couldn''t find|\S+: The engine)|ERR_PNPM_[A-Z_]+|YN00(?:28|09|35|82): '
  weight: 74
  after: 4
- name: failed package script
  pattern: '^error Command failed with exit code|ELIFECYCLE +Command failed'
  weight: 70
  before: 6
  after: 0
  specific: false
- name: node-gyp
  pattern: '^gyp ERR! '
  weight: 52
  specific: false

- name: npm and yarn wrap-up
  pattern: '^npm (?:WARN|warn|notice)\b|^npm (?:ERR!|error)(?:$| +(?:code ELIFECYCLE|errno \d|Exit status|Failed at the|This is (?:probably not|most likely)|A complete log|\S+debug\S*\.log|\S+@\S+ \S+: `|Test failed|Linux|Darwin|argv|node +v|npm +v|Make sure you|If you do|not with npm|Tell the author|You can get|Or if that|npm (?:bugs|owner)|There is likely|Please include))|^info Visit https://yarnpkg|code ELIFECYCLE'
  ignore: true
- name: known failure in tap
  pattern: '^\s*not ok\b.*# (?:TODO|SKIP|skip)'
  ignore: true
- name: jest console
  pattern: '^\s*● Console$'
  ignore: true
