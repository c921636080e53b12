# Words and shapes that many tools share. They weigh less than a tool's own rule, so they decide
# only where no such rule matches. docs/logs.md describes the keys.
#
# A pattern that can start on any line, like `^\S+:`, slows every scan. Lead with something fixed.

- name: error label
  pattern: '(?:^|[\s\[(|:])(?:[Ee]rror|ERROR|[Ff]atal|FATAL|CRITICAL)(?: ?\[[\w-]+\]| [A-Z]+\d+)?:(?: |$)'
  weight: 60
  before: 1
  after: 8
- name: error level
  pattern: '^\W*(?:ERROR|Error|error|FATAL)\b|\[(?:ERROR|[Ee]rror|FATAL|fatal)\]|\((?:ERROR|FATAL)\)|\sERROR(?:\s|$)|level=(?:error|fatal)'
  weight: 50
  before: 1
  after: 6
  specific: false
- name: exception
  # With the first words as an optional group, every scan takes a fifth longer.
  pattern: '^\s*[\w.$:]*\w(?:Error|Exception)(?: \[\w+\])?(?:: |:?$)|^\s*(?:Uncaught|Unhandled [Ee]xception[:.]) [\w.$:]*\w(?:Error|Exception)\b'
  weight: 64
  before: 2
  after: 14
- name: failed
  pattern: '\b(?:FAIL|FAILED|FAILURE)\b'
  weight: 52
  before: 1
  after: 8
  specific: false
- name: failed test
  pattern: '^\W*(?:FAIL|FAILED|Failed|Failure)\W*[:\]-] +\S|^\s+\S.*: +FAIL(?: \(.*\))?$'
  weight: 66
  before: 1
  after: 12
  specific: false
- name: count of failures
  pattern: '\b[1-9]\d* (?:tests? |specs? |examples? |checks? )?(?:failed|failures?|errors?|problems?|offenses?|violations?)\b'
  weight: 44
  before: 6
  after: 1
  specific: false
- name: coverage
  pattern: '(?i:coverage).*(?:does not meet|is below|is less than|not met|below the)'
  weight: 72
  after: 2
- name: failure heading
  pattern: '^\W*(?:Failures?|Failed(?: tests?| examples)?|Failing tests|Errors|Issues|Problems|Offenses)\W*$'
  weight: 66
  after: 19
  specific: false
- name: numbered failure
  pattern: '^\s*\d+\) (?:\S|$)'
  weight: 48
  after: 12
  specific: false
- name: cross
  pattern: '^\s*(?:✗|✖|✘|×|✕|❌|⨯|𐄂|\[✖\])'
  weight: 62
  after: 4
- name: place in a file
  pattern: '\.[A-Za-z]{1,6}(?::\d{1,5}(?::\d{1,4})?|\(\d{1,5},\d{1,4}\)): '
  weight: 46
  after: 3
- name: assertion
  pattern: '\b[Aa]ssert(?:ion)? ?(?:[Ff]ailed|[Ff]ailure)|Assertion .* failed|^\s*(?:[Ee]xpected[: ]|(?:Received[\w ]{0,20}|Actual|got):)'
  weight: 58
  before: 3
  after: 6
  specific: false
- name: marked source line
  pattern: '^\s*> +\d+ ?\| '
  weight: 60
  after: 0
  specific: false
- name: refusal
  pattern: '\b(?:[Cc]ould not|[Cc]ouldn''t|[Cc]annot|[Cc]an''t|[Uu]nable to|[Ff]ailed to) \w|[Nn]ot (?:be )?found\b|No such file|[Pp]ermission denied|does not exist'
  weight: 36
  before: 1
  after: 3
- name: trouble
  pattern: '\b(?:[Ff]ailed|[Ff]ailures?|[Ff]ailing|[Aa]borted|[Tt]imed out|errored)\b'
  weight: 30
  before: 2
  after: 3
  specific: false
- name: diff
  pattern: '^diff (?:--git|-\w+) |^Diff in \S|^--- (?:a/|[Ee]xpected)'
  weight: 56
  after: 19
  specific: false
- name: stale generated files
  pattern: '(?i:not up.to.date|out of sync|(?:is|are) out.of.date.*(?:run|regenerat)|uncommitted changes|working (?:tree|directory) is (?:dirty|not clean))'
  weight: 40
  before: 2
  specific: false

- name: passing test
  pattern: '^\s*(?:✓|✔|√|✅|\[\+\] |\((?:pass|skip|todo)\) |ok\s|PASS\b|--- (?:PASS|SKIP)|=== (?:RUN|PAUSE|CONT|NAME)|\?\s+\S+\s+\[no test|\[\s+(?:OK|PASSED|SKIPPED)\s+\]|\[[-=]{10}\]|(?:PASSED|SKIPPED|XFAIL|XPASS|RERUN) )|\s(?:PASSED|SKIPPED|XFAIL|XPASS|RERUN)(?:\s|$)|: +OK(?: \([\d.]+s\))?$|\.\.\. ?(?:ok|OK|skipped.*|ignored.*|expected failure)$|\sPassed\s+[\d.]+ sec|^\s+Passed \S.* \[[^\]]+s\]$|^Test Case .* (?:passed|started)|^\s+\+ \S.* - (?:\d+ s )?\d+ m?s$'
  ignore: true
- name: nothing failed
  pattern: 'Failures: 0, Errors: 0|^# [A-Z]+: +0$|^test result: ok|\b0 failures, 0 errors|(?:^|[^\w.])0 (?:failed|failures?)(?:[.)]|$)|^\s*0 (?:Error|Warning)\(s\)'
  ignore: true
- name: progress
  pattern: '^\s*(?:\[INFO\] |go: )?(?:Download(?:ing|ed)|downloading|Compiling|Collecting|Installing|Fetching|Unpacking|Setting up|Preparing to unpack|Selecting previously|Requirement already satisfied|Using cached|Get:\d+|Checking \S+ v\d)\s|^\s*\[ *\d+(?:%|/\d+)\] (?:Building|Built|Compiling|Linking|Generating)|^#\d+ (?:sha256:|extracting |\.\.\.$|DONE |CACHED$)|^checking .*\.\.\. |^-- (?:Performing Test|Looking for|Detecting|Check for) |^make(?:\[\d+\])?: (?:Entering|Leaving)'
  ignore: true
