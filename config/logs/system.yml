# Crashes, memory, disks, the shell, the network, and the CI service itself.

- name: crash
  pattern: 'Segmentation fault|\(core dumped\)|Illegal instruction|Bus error|\bSIG(?:SEGV|ABRT|BUS|ILL|FPE)\b|Abort trap: \d|Floating point exception|Windows fatal exception'
  weight: 80
  before: 6
  after: 10
  specific: false
- name: abort
  pattern: 'terminate called (?:after|without)|double free or corruption|stack smashing detected|(?:free|malloc)\(\): (?:invalid|corrupted)|\] Check failed: '
  weight: 84
  before: 2
  after: 10
- name: sanitizer
  pattern: '(?:ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: '
  weight: 88
  after: 14
- name: out of memory
  pattern: '\b[Oo]ut of memory\b|OutOfMemoryError|\bMemoryError\b|Cannot allocate memory|std::bad_alloc|OOMKilled|oom-kill|Allowed memory size of \d+|RESOURCE_EXHAUSTED'
  weight: 84
  before: 2
  after: 3
- name: killed
  pattern: '^Killed(?:: 9)?$|\s\d+ Killed\b|Killed signal terminated program|signal: (?:killed|9)\b|\bSIGKILL\b'
  weight: 78
  before: 4
  after: 2
  specific: false
- name: full disk
  pattern: 'No space left on device|\bENOSPC\b|[Dd]isk quota exceeded|not enough space on the disk'
  weight: 90
  before: 1
  after: 2
- name: GPU
  pattern: '\b(?:CUDA|HIP|NCCL|cuDNN) (?:error|failure)\b|\b(?:CUBLAS|CUDNN|HIPBLAS|HSA)_STATUS_\w*(?:ERROR|FAILED)|Memory access fault by GPU|No (?:CUDA|HIP) GPUs are available|Failed to initialize NVML'
  weight: 80
  before: 2
- name: missing program
  pattern: 'command not found|: not found$|is not recognized as (?:an internal|the name|a name)|is currently not installed|error while loading shared libraries|Library not loaded: '
  weight: 72
  before: 1
  after: 2
- name: shell
  pattern: '^\S*sh: (?:line )?\d+: |^\S+: line \d+: |^(?:cp|mv|rm|ls|cat|cd|mkdir|chmod|tar|sed|grep|ln|unzip): '
  weight: 50
  before: 1
  after: 2
- name: network
  pattern: '^curl: \(\d+\)|Could not resolve host|Temporary failure in name resolution|Connection (?:refused|reset by peer|timed out)|TLS handshake timeout|\bE(?:CONNRESET|CONNREFUSED|TIMEDOUT|AI_AGAIN)\b|\(HTTP [45]\d\d\)|rate limit exceeded|ERROR [45]\d\d: '
  weight: 54
  before: 2
  after: 3
- name: git
  pattern: '^fatal: |^CONFLICT \(|^ ! \[(?:remote )?rejected\]'
  weight: 62
  before: 2
  after: 3
- name: docker
  pattern: '(?:ERROR|error): failed to (?:solve|build)|^#\d+ ERROR: |Error response from daemon|returned a non-zero code: \d'
  weight: 66
  before: 12
  after: 8
- name: dockerfile line
  pattern: '^\s*\d+ \| >>> [A-Z]+ |^\S*Dockerfile\S*:\d+$'
  weight: 64
  after: 0
  specific: false
- name: apt
  pattern: '^E: |have unmet dependencies:|^dpkg: error'
  weight: 70
  before: 2
  after: 6

- name: exit status
  pattern: '^(?:Error: )?Process completed with exit code|^The command ".*" (?:exited with|failed and exited)|^Done\. Your build exited|^Your build has been stopped'
  ignore: true
