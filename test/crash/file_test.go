//go:build unix

package crash

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
)

func (s *deployment) contents() []byte {
	data, err := os.ReadFile(s.db)
	s.must(err)
	return data
}

func TestAnUnusableDatabaseIsRefusedByEveryCommand(t *testing.T) {
	s := deployOnFile(t, echo)
	s.exits(0, "run", "chat.yaml", "-t", "t", "-m", "hello")
	dump, good := s.exits(0, "db", "export").stdout.Bytes(), s.contents()
	db, err := bbolt.Open(s.db, 0o600, nil)
	s.must(err)
	s.must(errors.Join(db.Update(func(tx *bbolt.Tx) error {
		format := tx.Bucket([]byte("graphrun"))
		return errors.Join(format.Delete([]byte("2")), format.Put([]byte("99"), nil))
	}), db.Close()))

	for cause, data := range map[string][]byte{
		"newer": s.contents(), "truncated": good[:10_000], "not a graphrun database": bytes.Repeat([]byte("SQLite format 3\x00"), 1000),
	} {
		s.must(os.WriteFile(s.db, data, 0o600))
		for _, args := range [][]string{
			{"run", "chat.yaml", "-m", "hello"}, {"resume", "chat.yaml", "-t", "t"}, {"graph", "chat.yaml", "-t", "t"},
			{"threads", "list"}, {"threads", "show", "t"}, {"threads", "delete", "t"}, {"threads", "prune", "--keep", "1"},
			{"db", "check"}, {"db", "compact"}, {"db", "backup", s.db + ".copy"}, {"db", "export"}, {"db", "import", "-"}, {"db", "erase", "--user", "ann"},
		} {
			p := s.command(args...)
			p.Stdin = bytes.NewReader(dump)
			if s.contains(&s.finish(p, 2).stderr, s.db, cause); p.stdout.Len() > 0 {
				t.Errorf("%s, %q printed %s", cause, args, &p.stdout)
			}
		}
		if !bytes.Equal(s.contents(), data) {
			t.Errorf("%s: the file was changed", cause)
		}
	}
}

func TestADamagedRecordCostsOnlyItsThread(t *testing.T) {
	s := deployOnFile(t, echo)
	s.exits(0, "run", "chat.yaml", "-t", "hurt", "-m", "pay 100 pounds")
	s.exits(0, "run", "chat.yaml", "-t", "sound", "-m", "hello")
	damaged := bytes.ReplaceAll(s.contents(), []byte("pay 100"), []byte("pay 900"))
	s.must(os.WriteFile(s.db, damaged, 0o600))

	for _, args := range [][]string{
		{"run", "chat.yaml", "-t", "hurt", "-m", "again"}, {"threads", "show", "hurt"}, {"threads", "trace", "hurt"}, {"threads", "fork", "hurt", "copy"},
	} {
		s.contains(&s.exits(2, args...).stderr, "hurt", "damaged")
	}
	s.contains(&s.exits(1, "db", "check").stdout, "1 thread damaged: hurt", "db export saves: sound")
	export := s.exits(1, "db", "export")
	s.contains(&export.stderr, "left out", "hurt")
	if !bytes.Equal(s.contents(), damaged) {
		t.Error("the file was changed")
	}

	rescue := deployOnFile(t, echo)
	p := rescue.command("db", "import", "-")
	p.Stdin = &export.stdout
	rescue.finish(p, 0)
	rescue.wantTurns("sound", []string{"hello"})

	s.exits(0, "run", "chat.yaml", "-t", "sound", "-m", "again")
	s.exits(0, "threads", "delete", "hurt")
	s.exits(0, "db", "check")
}

func TestOnlyTheOwnerCanReadTheFiles(t *testing.T) {
	s := deployOnFile(t, echo)
	s.exits(0, "run", "chat.yaml", "-m", "hello")
	s.exits(0, "db", "compact")
	s.exits(0, "db", "backup", s.db+".copy")
	s.must(filepath.Walk(filepath.Dir(s.db), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestTextThatIsNotUTF8IsRefused(t *testing.T) {
	const bad = "caf\xe9"
	s, thread := deployOnFile(t, digest), newThread()
	s.exits(3, "run", "interview.yaml", "-t", thread, "-m", "hello")
	before := s.show(thread)
	for _, args := range [][]string{
		{"run", "interview.yaml", "-t", thread, "-m", bad},
		{"resume", "interview.yaml", "-t", thread, "--answer", bad},
		{"threads", "update", thread, "--flow", "interview.yaml", "--set", "remark=" + bad},
		{"run", "chat.yaml", "-t", bad, "-m", "hello"},
		{"run", "chat.yaml", "--user", bad, "-m", "hello"},
		{"threads", "fork", thread, bad},
	} {
		s.contains(&s.exits(2, args...).stderr, "UTF-8")
	}
	if after := s.show(thread); after.Checkpoint != before.Checkpoint || after.Questions[0] != before.Questions[0] {
		t.Errorf("the thread went from %v to %v", before, after)
	}
}
