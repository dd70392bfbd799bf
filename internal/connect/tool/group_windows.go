package tool

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A group is a process and its descendants, held in a job object.
type group struct{ job windows.Handle }

// startGroup starts the process suspended, so that it has no child yet when it
// joins the job.
func startGroup(cmd *exec.Cmd) (group, error) {
	if err := checkBatchArguments(cmd); err != nil {
		return group{}, err
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return group{}, err
	}
	g := group{job}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP}
	if err = cmd.Start(); err == nil {
		if err = g.addProcess(uint32(cmd.Process.Pid)); err != nil {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}
	if err != nil {
		g.release()
	}
	return g, err
}

// checkBatchArguments refuses what cmd.exe would read as its own syntax, since
// Windows always runs a batch file through it.
func checkBatchArguments(cmd *exec.Cmd) error {
	path := cmd.Path
	if filepath.Ext(path) == "" && !filepath.IsAbs(path) {
		path, _ = exec.LookPath(filepath.Join(cmd.Dir, path)) // if there is none, Start says so
	}
	extension := strings.ToLower(filepath.Ext(path))
	if (extension == ".bat" || extension == ".cmd") && strings.ContainsAny(strings.Join(cmd.Args[1:], ""), "\"%!^&|<>()\r\n") {
		return errors.New(`an argument of a batch file cannot hold a line break or any of " % ! ^ & | < > ( )`)
	}
	return nil
}

func (g group) addProcess(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer closeHandle(process)
	if err := windows.AssignProcessToJobObject(g.job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume finds the only thread of a suspended process, whose handle os/exec does not keep.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer closeHandle(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(snapshot, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(snapshot, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer closeHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

func (g group) kill() { _ = windows.TerminateJobObject(g.job, 1) }

func (g group) release() { closeHandle(g.job) }

func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) }
