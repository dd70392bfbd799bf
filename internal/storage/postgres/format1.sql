-- Format 1. Ids and names are bytea because text cannot hold NUL.

create table threads (
    id         bytea primary key,
    serial     bigint generated always as identity, -- short, for the records' keys
    flow       bytea not null,
    owner      bytea not null,
    status     bytea not null,
    head       bytea not null,
    revision   bigint not null,
    writer     bigint not null, -- the lease token of the latest commit
    created_at timestamptz not null,
    updated_at timestamptz not null,
    body       bytea not null
);
create index on threads (updated_at, id);
create index on threads (owner);

create table records (
    thread bigint not null,
    tbl    smallint not null,
    key    bytea not null,
    body   bytea not null,
    primary key (thread, tbl, key)
);

-- Losing leases in a crash is safe, since a commit also compares the revision.
create unlogged table leases (
    thread     bytea primary key,
    token      bigint not null,
    holder     integer not null, -- a process; each of its connections holds this advisory lock
    expires_at timestamptz not null
);

create table items (
    space  bytea not null, -- a digest of path, which with key could overflow an index entry
    tbl    smallint not null,
    key    bytea not null,
    path   bytea not null,
    owner  bytea not null,
    model  bytea not null,
    body   bytea not null,
    vector real[],
    primary key (space, tbl, key)
);
create index on items (path);
create index on items (owner);

create table cache (
    key        bytea primary key,
    owner      bytea not null,
    body       bytea not null,
    expires_at timestamptz not null
);
create index on cache (expires_at);

-- What front ends ask of workers, and what comes back.
create table requests (
    id          bytea primary key,
    owner       bytea not null,
    body        bytea not null,
    outcome     bytea,
    finished_at timestamptz
);

create unlogged table events (
    request bytea not null,
    serial  bigint generated always as identity,
    body    bytea not null,
    primary key (request, serial)
);

-- Knowledge indexes. The table embeddings needs pgvector, so it is made on first use.
create table indexes (
    serial   bigint primary key generated always as identity,
    family   bytea not null,
    id       bytea not null unique,
    manifest bytea not null,
    size     bigint not null,
    used_at  timestamptz not null
);

create table index_blocks (
    serial bigint not null references indexes on delete cascade,
    number integer not null,
    body   bytea not null,
    primary key (serial, number)
);

create table index_chunks (
    serial bigint not null references indexes on delete cascade,
    place  integer not null,
    key    bytea not null, -- of its text, and so of its embedding
    primary key (serial, place)
);

create function is_live(lease leases) returns boolean language sql as $$
    select lease.expires_at > clock_timestamp() and exists (
        select from pg_locks
        where locktype = 'advisory' and objsubid = 2 and classid = 26482 and objid = lease.holder::oid
    )
$$;

-- take_lease gets or renews a lease. The row stays locked until the transaction ends.
create function take_lease(_thread bytea, _token bigint, _holder integer, _term interval)
returns boolean language plpgsql as $$
begin
    insert into leases as held values (_thread, _token, _holder, clock_timestamp() + _term)
    on conflict (thread) do update
        set token = excluded.token, holder = excluded.holder, expires_at = excluded.expires_at
        -- A process takes turns within itself, so a lease in its own name is left over.
        where case when held.holder = _holder then true else not is_live(held) end;
    return found;
end
$$;

-- commit_thread is one statement, so a writer that stalls holds no row lock.
create function commit_thread(
    _id bytea, _token bigint, _holder integer, _term interval, _expected bigint, _revision bigint,
    _flow bytea, _owner bytea, _status bytea, _head bytea, _created_at timestamptz, _updated_at timestamptz, _body bytea,
    _drop_tables smallint[], _drop_from bytea[], _drop_to bytea[], _tables smallint[], _keys bytea[], _bodies bytea[]
) returns boolean language plpgsql as $$
declare
    _serial bigint;
begin
    if take_lease(_id, _token, _holder, _term) then
        if _expected = 0 then
            insert into threads (id, flow, owner, status, head, revision, writer, created_at, updated_at, body)
            values (_id, _flow, _owner, _status, _head, _revision, _token, _created_at, _updated_at, _body)
            on conflict do nothing returning serial into _serial;
        else
            update threads set flow = _flow, owner = _owner, status = _status, head = _head, revision = _revision,
                writer = _token, created_at = _created_at, updated_at = _updated_at, body = _body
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
