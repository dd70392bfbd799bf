package filelock

// F_OFD_SETLK, F_OFD_SETLKW and F_OFD_GETLK in <sys/fcntl.h>.
const (
	setLock     = 90
	setLockWait = 91
	getLock     = 92
)
