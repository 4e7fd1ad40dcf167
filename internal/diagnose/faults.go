package diagnose

// These rules know the faults of the machine and the network. A match can start a build again, so each names a
// wording that a change to the code is unlikely to bring about. Whether the build died of it is judged afterwards.

var lostAgentRules = group(lostAgent,
	`hudson\.remoting\.(ChannelClosed|RequestAborted)Exception|java\.nio\.channels\.ClosedChannelException|Backing channel .* is disconnected`,
	`Agent went offline during the build|AgentOfflineException|RemovedNodeListener|Agent was removed|[Aa]gent has not been fully initialized`,
	`^Cannot contact \S+: |Unexpected termination of the channel|was marked offline|Remote call on .* failed|[Cc]hannel is already closed`,
	`^Could not connect to \S+ to send interrupt signal|seems to be removed or offline|Timeout waiting for agent to come back`,
	`^ERROR: \S+ is offline|Connection was broken: |Ping started at \d+ hasn't completed|Unable to create live FilePath for`,
	`wrapper script does not seem to be touching the log file|process apparently never started in|missing workspace \S+ on `,
	`^ERROR: Issue with creating launcher for agent|no longer a configured node for|^(ERROR|FATAL): no workspace for `,
	// Kubernetes and clouds
	`The node was low on resource|[Pp]od .*\b(was|been|Reason:) [Ee]victed|Evicted: |Pod ephemeral local storage usage exceeds|imminent node shutdown`,
	`(?i:spot instance (interruption|terminat|was|request was)|instance was (preempted|terminated))`,
)

// hardwareRules are sure enough to excuse a test that gives one as its reason.
var hardwareRules = group(machine,
	// Disks
	`(?i:no space left on device)|Disk quota exceeded|not enough space on the disk|You don't have enough free space`,
	`Stale (NFS )?file handle|: Input/output error|Structure needs cleaning|Transport endpoint is not connected`,
	// GPUs
	`Failed to initialize NVML|NVIDIA-SMI has failed|[Dd]river/library version mismatch|CUDA driver version is insufficient|unsupported display driver`,
	`has fallen off the bus|GPU is lost|uncorrectable ECC error|Unable to determine the device handle for GPU|CUDA-capable device.* busy or unavailable`,
	`no CUDA-capable device is detected|nvidia-container-cli: (initialization|device|detection) error|could not select device driver|Found no NVIDIA driver`,
	`forward compatibility was attempted on non supported HW|CUDA_ERROR_(SYSTEM_DRIVER_MISMATCH|ECC_UNCORRECTABLE|SYSTEM_NOT_READY|NO_DEVICE)`,
	`(?i:unknown (or invalid )?runtime (specified|name:) nvidia)|CUDA (unknown error|driver initialization failed)|No CUDA GPUs are available`,
)

var machineRules = group(machine,
	// Memory
	`Killed signal terminated program|internal compiler error: Killed|unable to execute command: Killed`,
	`(died|killed|terminated) (of|by|with|due to) signal 9\b|/(compile|link): signal: killed|^Server terminated abruptly|: \(Killed\): `,
	`virtual memory exhausted|cc1\w*(\.exe)?: out of memory|LLVM ERROR: out of memory`,
	`: line \d+: +\d+ Killed( |$)|^Killed$|\*\*\* \[.*\] (Error 137|Killed)$|\(signal: 9, SIGKILL|\bexit(ed with)? (code|status):? 137\b|non-zero code: 137\b`,
	`Out of memory: Kill|OOMKilled|Cannot allocate memory|fork: (retry: )?Resource temporarily unavailable|paging file is too small`,
	`error C(1060|1002|1076|3859)\b|error LNK1102|insufficient memory for the Java Runtime|unable to create (new )?native thread`,
	`Gradle build daemon disappeared unexpectedly|Insufficient system resources exist|Too many open files in system`,
	// Stale locks, locked workspaces and damaged clones
	`\.lock': File exists|Another git process seems to be running|could not lock config file .*File exists`,
	`Could not get lock /|Unable to acquire the dpkg frontend lock|Timeout waiting to lock |Failed to obtain the transaction lock`,
	`remote file operation failed|java\.nio\.file\.AccessDeniedException|being used by another process|Unable to delete '.*Tried \d+ time`,
	`^ERROR: (Failed to clean the workspace|Cannot delete workspace)|loose object \w+ .*is corrupt|object file \S+ is empty|index file (corrupt|smaller than expected)`,
	// Docker
	`Cannot connect to the Docker daemon|error during connect: .*docker|could not find an available, non-overlapping|port is already allocated`,
	`^ERROR: Timeout after \d+ (seconds|minutes)`, // Jenkins gave up on docker or git
)

var networkRules = group(network,
	// Names
	`(Could not|Couldn't|[Uu]nable to) resolve (host|proxy)|Temporary failure (in name resolution|resolving)|Could not resolve '\S+\.\S+'$`,
	`Name or service not known|UnknownHostException|no such host|EAI_AGAIN|getaddrinfo (ENOTFOUND|failed)|server misbehaving|nodename nor servname|\.[a-z]+: Try again$`,
	// Connections
	`Connection (reset|refused)|connection (reset by peer|refused)|[Nn]etwork is unreachable|No route to host|ECONNRESET|socket hang up`,
	`Failed to connect to \S+ port|Could not connect to \S+:\d+|Connection closed by (remote host|\S+ port)|forcibly closed by the remote host`,
	`remote end hung up unexpectedly|fatal: early EOF|RPC failed; (curl (18|28|35|52|55|56|92)|HTTP (408|5))|unexpected disconnect while reading sideband`,
	`gnutls_handshake\(\) failed|GnuTLS recv error|SSL_ERROR_SYSCALL|Remote host (terminated|closed) .*handshake|NoHttpResponseException`,
	`TLS connection was non-properly terminated|(kex|ssh)_exchange_identification: |Connection failed \[IP: |IncompleteRead\(\d|stream error: stream ID \d+; INTERNAL_ERROR`,
	`(curl:|Curl error) \((6|7|18|28|52|56)\)|Connection broken: |RemoteDisconnected|Premature end of Content-Length|Empty reply from server`,
	// Timeouts
	`(?i:(connection|connect|read|read operation) timed out)|Operation timed out|ETIMEDOUT|ESOCKETTIMEDOUT|ERR_SOCKET_TIMEOUT|Timeout was reached`,
	`TLS handshake timeout|i/o timeout|Client\.Timeout exceeded|request canceled while waiting for connection|Operation too slow`,
	`SocketTimeoutException: |(Connect|Read)Timeout(Error|Exception)?[:(]|urlopen error timed out|Net::(Open|Read)Timeout|did not properly respond after a period`,
	// Servers and mirrors
	`\b50[0234]:? +\(?(Service (Temporarily )?Unavailable|Bad Gateway|Gateway Time|Server Error)|returned error: (50[0234]|429)`,
	`(HTTP Error|HTTP error|[Ss]tatus [Cc]ode:?|response code:|unexpected HTTP status:) (50[234]|429)\b|unexpected HTTP status: 500`,
	`toomanyrequests|429:? Too Many Requests|API rate limit exceeded|CondaHTTPError: HTTP (000|5)|remote: Internal Server Error`,
	`Hash Sum mismatch|Mirror sync in progress|No more mirrors to try|[Aa]ll mirrors were (already )?tried|Cannot find a valid baseurl|Cannot retrieve (metalink|repository metadata)`,
)
