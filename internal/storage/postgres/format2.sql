-- Format 2 adds to records, which needs no new tables, and lets leases outlast a failover.

-- A standby has no rows of an unlogged table, so another process could take a thread in the middle of a call.
alter table leases set logged;

-- When graphrun first saw the server as it now runs. A crash or a promotion empties the table.
create unlogged table server_starts (
    started_at timestamptz primary key,
    noticed_at timestamptz not null
);
insert into server_starts values (pg_postmaster_start_time(), '-infinity');

create or replace function is_live(lease leases) returns boolean language plpgsql as $$
begin
    -- A negative holder is behind a pooler, where it cannot keep an advisory lock.
    if lease.expires_at > clock_timestamp() and (lease.holder < 0 or exists (
        select from pg_locks
        where locktype = 'advisory' and objsubid = 2 and classid = 26482 and objid = lease.holder::oid
    )) then
        return true;
    end if;
    -- A new server has none of the holders' connections, so they get one term to come back.
    if not exists (select from server_starts where started_at = pg_postmaster_start_time()) then
        insert into server_starts values (pg_postmaster_start_time(), clock_timestamp()) on conflict do nothing;
    end if;
    return exists (
        select from server_starts
        where started_at = pg_postmaster_start_time() and noticed_at > clock_timestamp() - interval '10 seconds'
    );
end
$$;
