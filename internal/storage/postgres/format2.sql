-- Format 2 adds to records, which needs no new tables. It lets leases outlast a failover, and indexes threads.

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

-- Threads are listed by owner, flow, status and label, each in the order of their last update.
drop index threads_owner_idx;
create index on threads (owner, updated_at, id);
create index on threads (flow, updated_at, id);
create index on threads (status, updated_at, id);

-- Labels are null in a thread of format 1, until graphrun has read its body.
alter table threads add column labels bytea[];
create index on threads (id) where labels is null;

create table thread_labels (
    label      bytea not null,
    updated_at timestamptz not null,
    id         bytea not null,
    primary key (label, updated_at, id)
);

create function move_labels() returns trigger language plpgsql as $$
declare
    _label bytea;
begin
    foreach _label in array coalesce(old.labels, '{}') loop
        delete from thread_labels where label = _label and updated_at = old.updated_at and id = old.id;
    end loop;
    insert into thread_labels select unnest(new.labels), new.updated_at, new.id;
    return null;
end
$$;

-- A thread without labels pays nothing for them.
create trigger add_labels after insert on threads for each row
    when (new.labels <> '{}') execute function move_labels();
create trigger move_labels after update on threads for each row
    when ((old.labels <> '{}' or new.labels <> '{}') and (old.labels, old.updated_at) is distinct from (new.labels, new.updated_at))
    execute function move_labels();
create trigger remove_labels after delete on threads for each row
    when (old.labels <> '{}') execute function move_labels();

-- find_threads returns the latest threads that are in all of some lists. Each list in turn skips to the
-- position that the one before has reached, so the sparsest sets the pace. A plain query would leave
-- the choice of index to statistics, and read every thread for a value that is rarer than they say.
create function find_threads(_kinds text[], _names bytea[], _limit integer)
returns setof bytea language plpgsql stable set enable_sort = off as $$
declare
    _at timestamptz := 'infinity';
    _id bytea := '';
    _after bytea := ''; -- added to _id to include it: no id lies between the two
    _next record;
    _agreed integer := 0;
    i integer := 0;
begin
    while _limit > 0 loop
        i := i % cardinality(_kinds) + 1;
        case _kinds[i]
        when 'owner' then
            select owner as name, updated_at, id into _next from threads where (owner, updated_at, id) < (_names[i], _at, _id || _after)
            order by owner desc, updated_at desc, id desc limit 1;
        when 'flow' then
            select flow as name, updated_at, id into _next from threads where (flow, updated_at, id) < (_names[i], _at, _id || _after)
            order by flow desc, updated_at desc, id desc limit 1;
        when 'status' then
            select status as name, updated_at, id into _next from threads where (status, updated_at, id) < (_names[i], _at, _id || _after)
            order by status desc, updated_at desc, id desc limit 1;
        else
            select label as name, updated_at, id into _next from thread_labels where (label, updated_at, id) < (_names[i], _at, _id || _after)
            order by label desc, updated_at desc, id desc limit 1;
        end case;
        exit when not found or _next.name <> _names[i];
        _agreed := case when _next.updated_at = _at and _next.id = _id then _agreed + 1 else 1 end;
        _at := _next.updated_at;
        _id := _next.id;
        _after := '\x00';
        if _agreed = cardinality(_kinds) then
            return next _id;
            _limit := _limit - 1;
            _after := '';
        end if;
    end loop;
end
$$;

-- This is the commit_thread of format 1, with labels. That one stays, since its age tells which schema it belongs to.
create function commit_thread(
    _id bytea, _token bigint, _holder integer, _term interval, _expected bigint, _revision bigint,
    _flow bytea, _owner bytea, _status bytea, _head bytea, _created_at timestamptz, _updated_at timestamptz, _body bytea,
    _drop_tables smallint[], _drop_from bytea[], _drop_to bytea[], _tables smallint[], _keys bytea[], _bodies bytea[],
    _labels bytea[]
) returns boolean language plpgsql as $$
declare
    _serial bigint;
begin
    if take_lease(_id, _token, _holder, _term) then
        if _expected = 0 then
            insert into threads (id, flow, owner, status, head, revision, writer, created_at, updated_at, body, labels)
            values (_id, _flow, _owner, _status, _head, _revision, _token, _created_at, _updated_at, _body, _labels)
            on conflict do nothing returning serial into _serial;
        else
            update threads set flow = _flow, owner = _owner, status = _status, head = _head, revision = _revision,
                writer = _token, created_at = _created_at, updated_at = _updated_at, body = _body, labels = _labels
            where id = _id and revision = _expected returning serial into _serial;
        end if;
    end if;
    if _serial is null then
        return false;
    end if;
    for i in 1 .. cardinality(_drop_tables) loop
        delete from records
        where thread = _serial and tbl = _drop_tables[i] and key >= _drop_from[i] and key < _drop_to[i];
    end loop;
    insert into records select _serial, * from unnest(_tables, _keys, _bodies)
    on conflict (thread, tbl, key) do update set body = excluded.body;
    return true;
end
$$;
