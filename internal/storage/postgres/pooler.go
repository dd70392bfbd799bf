package postgres

import (
	"context"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// poolerConns are the connections to a pooler. A client cannot ask whether that pools by
// session or by transaction, so they suit both. By session, each takes one of the pooler's
// few server connections, and other processes wait until it closes.
type poolerConns struct {
	kept  *pgxpool.Pool // one that stays open, so that leases can be renewed when the pooler has no more
	extra *pgxpool.Pool // the rest, which soon make way for others; nil if there may be none
}

func openPooler(direct *pgxpool.Config) (p poolerConns, err error) {
	extra := direct.Copy()
	extra.AfterConnect, extra.MinConns, extra.MinIdleConns = nil, 0, 0
	extra.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // it prepares no named statements
	// A ping that acquire cancelled would close its connection.
	extra.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }

	kept := extra.Copy()
	kept.MaxConns, kept.MaxConnLifetime = 1, math.MaxInt64/2
	extra.MaxConns--
	extra.MaxConnLifetime, extra.HealthCheckPeriod = time.Second, time.Second/2
	if p.kept, err = pgxpool.NewWithConfig(context.Background(), kept); err == nil && extra.MaxConns > 0 {
		p.extra, err = pgxpool.NewWithConfig(context.Background(), extra)
	}
	return p, err
}

// acquire takes the kept connection or an extra one, whichever is free first.
func (p poolerConns) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	if p.extra == nil || p.kept.Stat().AcquiredConns() == 0 {
		return p.kept.Acquire(ctx)
	}
	either, cancel := context.WithCancel(ctx)
	defer cancel()
	extra := make(chan *pgxpool.Conn, 1)
	go func() {
		conn, err := p.extra.Acquire(either)
		if extra <- conn; err == nil {
			cancel()
		}
	}()
	kept, err := p.kept.Acquire(either)
	cancel()
	if conn := <-extra; conn != nil && err != nil {
		return conn, nil
	} else if conn != nil {
		conn.Release()
	}
	return kept, err
}

func (p poolerConns) close() {
	for _, pool := range []*pgxpool.Pool{p.kept, p.extra} {
		if pool != nil {
			pool.Close()
		}
	}
}
