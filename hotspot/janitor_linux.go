package hotspot

import (
	"bufio"
	"errors"
	"os/exec"
	"syscall"
)

// A janitor is a shell that removes files when this process ends, however it does.
//
// Go has no hook for os.Exit or a panic. Nor can a library clean up on SIGINT or SIGTERM:
// it would have to end the process afterwards, and cannot tell whether the program has a
// handler of its own that is shutting down in good order.
type janitor struct{ shell *exec.Cmd }

// janitorScript waits for the end of its input, which only this process holds open.
const janitorScript = `trap '' HUP INT QUIT TERM; echo; read _; exec rm -f -- "$@"`

func startJanitor(paths []string) (*janitor, error) {
	shell := exec.Command("/bin/sh", append([]string{"-c", janitorScript, "tenure-janitor"}, paths...)...)
	shell.Dir, shell.Env = "/", []string{"PATH=/usr/bin:/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of signals to the group
	_, inErr := shell.StdinPipe()                          // which shell keeps open until Wait
	ready, outErr := shell.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	j := &janitor{shell}
	if _, err := bufio.NewReader(ready).ReadByte(); err != nil {
		j.dismiss()
		return nil, err
	}
	return j, nil
}

// dismiss ends the shell before it can remove anything, since the names may be used again.
func (j *janitor) dismiss() {
	_ = j.shell.Process.Kill() // fails only if it has ended
	_ = j.shell.Wait()         // reports that kill
}
