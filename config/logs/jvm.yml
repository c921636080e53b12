# Java, Kotlin, Scala and Clojure, with Maven, Gradle and sbt.

- name: surefire test
  pattern: '<<< (?:FAILURE|ERROR)!'
  weight: 84
  after: 6
  specific: false
- name: surefire results
  pattern: '^(?:\[ERROR\] (?:Failures|Errors)|Failed tests|Tests in error):'
  weight: 90
  after: 8
  specific: false
- name: maven compiler
  pattern: '^\[(?:ERROR|WARN|WARNING)\] \S+\.(?:java|kt|scala|groovy):\[?\d+[,:]'
  weight: 62
  after: 3
- name: javac through maven
  pattern: '^\[ERROR\] \S+\.(?:java|kt|scala|groovy): ?[\[(]?\d+'
  weight: 86
  after: 4
- name: maven goal
  pattern: '^\[ERROR\] (?:Failed to execute goal|.*Non-resolvable|Plugin \S+ or one)'
  weight: 78
  after: 4
- name: gradle test
  pattern: '^\S.* > .* FAILED$'
  weight: 90
  after: 16
- name: gradle task
  pattern: '^(?:> Task )?:\S+ FAILED$'
  weight: 70
  after: 3
  specific: false
- name: gradle cause
  pattern: '^\* What went wrong:'
  weight: 82
  after: 10
- name: spock
  pattern: '^\s*Condition not satisfied:'
  weight: 86
  before: 1
  after: 12
  specific: false
- name: checkstyle, lint and spotless
  pattern: '^\[(?:ant:)?checkstyle\] |\.(?:java|kt|xml):\d+: Error: |The following files had format violations'
  weight: 80
  after: 6
- name: kotlin
  pattern: '^e: \S'
  weight: 86
  after: 2
- name: sbt
  pattern: '^\[error\] \S+:\d+:|\*\*\* FAILED \*\*\*'
  weight: 86
  after: 6
- name: uncaught exception
  pattern: '^Exception in thread "'
  weight: 76
  after: 19
- name: cause of an exception
  pattern: '^\s*Caused by: '
  weight: 58
  after: 4
- name: missing artifact
  pattern: 'Could not (?:find|transfer) artifact|Could not resolve (?:dependencies|all) |unresolved dependency: '
  weight: 76
  after: 6
- name: clojure.test
  pattern: '^(?:FAIL|ERROR) in \('
  weight: 88
  after: 8

- name: maven and gradle advice
  pattern: '^\[ERROR\] *(?:$|-> \[Help|\[Help \d|To see the full stack|Re-run Maven|For more information about|After correcting|mvn <)|^\[INFO\] *(?:-*$|Running [\w.$]+$|Total time|Finished at|Final Memory|.* (?:SUCCESS|SKIPPED))|^\* (?:Try:|Get more help)|^(?:> )?Run with --|^> Get more help|^> Task \S+(?: UP-TO-DATE| NO-SOURCE| FROM-CACHE| SKIPPED)?$|^Deprecated Gradle features'
  ignore: true
