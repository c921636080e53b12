# Python: the interpreter, test runners, installers and linters.

- name: pytest assertion
  pattern: '^ {0,4}E {3}'
  weight: 94
  before: 2
  after: 2
- name: pytest statement
  pattern: '^> {3,}\S'
  weight: 84
  after: 1
  specific: false
- name: pytest frame
  pattern: '^\S+\.py:\d+:(?: in \S+| [\w.]*(?:Error|Exception|Warning|Failed))?$'
  weight: 76
  after: 1
  specific: false
- name: pytest section
  pattern: '^_{3,} \S.* _{3,}$'
  weight: 84
  after: 0
  specific: false
- name: pytest summary
  pattern: '^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?\S+\.py\b'
  weight: 86
  after: 0
- name: pytest totals
  pattern: '^=+ .*\d+ (?:failed|errors?)\b.* in [\d.]+ ?s'
  weight: 80
  after: 0
  specific: false
- name: pytest itself
  pattern: '^INTERNALERROR> \w+(?:Error|Exception)|^ImportError while loading conftest|^\++ Timeout \++$|crashed while running|Required test coverage of .* not reached'
  weight: 86
  after: 8
- name: unittest
  pattern: '^(?:FAIL|ERROR)(?: \[[\d.]+s\])?: \w+ .*\([\w.]+\)|^(?:FAIL|ERROR): (?:[\w.]+\.test\w+|Failure: |Doctest: )'
  weight: 90
  after: 5
- name: python assertion
  pattern: '^AssertionError\b'
  weight: 88
  before: 5
  after: 12
- name: python traceback
  pattern: '^\s*Traceback \(most recent call last\):'
  weight: 66
  before: 1
  after: 19
  specific: false
- name: python exception
  pattern: '(?:^|\w\.)(?:Import|ModuleNotFound|Name|Attribute|Key|Index|Value|Runtime|OS|IO|FileNotFound|Permission|Indentation|NotImplemented|ZeroDivision|CalledProcess|UnicodeDecode|Recursion)Error: '
  weight: 74
  before: 10
  after: 2
- name: python crash
  pattern: 'Fatal Python error: '
  weight: 90
  before: 1
  after: 12
  specific: false
- name: doctest
  pattern: '^Failed example:'
  weight: 84
  before: 2
  after: 10
  specific: false
- name: pip
  pattern: '(?:Could not find a version that satisfies|No matching distribution found|Could not install packages|ERROR: Cannot install|requires a different Python|The conflict is caused by)'
  weight: 84
  after: 4
- name: uv, poetry and conda
  pattern: 'No solution found when resolving|version solving failed|(?:ResolvePackageNotFound|PackagesNotFoundError|UnsatisfiableError)|lockfile .* needs to be updated|pyproject\.toml changed significantly'
  weight: 84
  before: 1
  after: 10
- name: flake8, pylint and ruff
  pattern: '\.(?:py[ix]?|ipynb):\d+:(?:\d+:)? \[?[A-Z]+\d+\b'
  weight: 78
  after: 6
- name: ruff message with a fix
  pattern: '^[A-Z]{1,5}\d{3,4} \[\*\] '
  weight: 78
  after: 1
- name: ruff
  pattern: '--> \S+\.(?:pyi?|ipynb):'
  weight: 78
  before: 1
  after: 7
  specific: false
- name: pyright
  pattern: ':\d+:\d+ - error:? '
  weight: 84
  after: 4
- name: black, ruff format and isort
  pattern: '^[Ww]ould reformat:? |Imports are incorrectly sorted|files? would be reformatted'
  weight: 78
  after: 2
- name: mypy and ruff totals
  pattern: '^Found \d+ errors?\b'
  weight: 76
  before: 2
  after: 0
  specific: false
- name: pre-commit
  pattern: '\.{3}Failed$'
  weight: 80
  after: 12
  specific: false
- name: sphinx
  pattern: '^(?:Warning, treated as error|Sphinx error|Extension error(?: \(\S+\))?|Exception occurred):|\.(?:rst|md):\d+: (?:WARNING|ERROR|CRITICAL): '
  weight: 66
  after: 4
  specific: false

- name: pytest and tox wrap-up
  pattern: '^=+ (?:warnings summary|slowest .*durations|test session starts|short test summary info) =+$|^> +(?:available fixtures: |use ''pytest --fixtures)|^Hint: make sure your test modules|^-- Docs: https://docs\.pytest|^_+ (?:summary|coverage: .*) _+$|^-+ Captured (?:log|stdout|stderr) \w+ -+$|^[\d.]+s (?:call|setup|teardown) '
  ignore: true
- name: pip advice
  pattern: '^\[notice\] |^(?:WARNING: )?You (?:are using pip version|should consider upgrading)|^ERROR: pip''s dependency resolver does not'
  ignore: true
