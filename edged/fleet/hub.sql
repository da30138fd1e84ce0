-- The hub, in version 1. Boxes read through row-level security, and write only through the functions.
CREATE SCHEMA edged;

CREATE TABLE edged.fleet (
    id text NOT NULL,
    version integer NOT NULL,
    revision bigint NOT NULL DEFAULT 0,  -- one locked counter: a sequence would let commits pass each other
    scrubbed bigint NOT NULL DEFAULT 0
);
CREATE TABLE edged.history (revision bigint PRIMARY KEY, mark bytea NOT NULL);
INSERT INTO edged.history VALUES (0, '');

CREATE TABLE edged.boxes (
    login name PRIMARY KEY,
    name text NOT NULL,
    role text NOT NULL CHECK (role IN ('door', 'enrol', 'admin')),
    state text NOT NULL DEFAULT 'invited' CHECK (state IN ('invited', 'joined', 'revoked', 'left')),
    expires timestamptz NOT NULL,
    welcome bytea,  -- the box's keys, sealed under a secret that only its invitation holds
    seen timestamptz,
    applied bigint NOT NULL DEFAULT 0,
    alarms integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX ON edged.boxes (name) WHERE state = 'joined';

CREATE TABLE edged.objects (
    kind text NOT NULL CHECK (kind IN ('person', 'enrolment', 'policy', 'lockdown', 'box', 'profile', 'key')),
    id text COLLATE "C" NOT NULL,
    parent text COLLATE "C",
    revision bigint NOT NULL,
    removed boolean NOT NULL,
    author name NOT NULL,
    sealed bytea NOT NULL,
    PRIMARY KEY (kind, id)
);
ALTER TABLE edged.objects ALTER sealed SET STORAGE EXTERNAL;
CREATE INDEX ON edged.objects (revision, id);
CREATE INDEX ON edged.objects (parent) WHERE parent IS NOT NULL;

-- Each object's own key, under the fleet's. The table is small, so that it is quick to scrub.
CREATE TABLE edged.secrets (
    kind text NOT NULL,
    id text COLLATE "C" NOT NULL,
    wrapped bytea NOT NULL,
    PRIMARY KEY (kind, id),
    FOREIGN KEY (kind, id) REFERENCES edged.objects ON DELETE CASCADE
);
ALTER TABLE edged.secrets ALTER wrapped SET STATISTICS 0;

CREATE TABLE edged.audit (
    box text NOT NULL,
    incarnation text NOT NULL,
    seq bigint NOT NULL,
    revision bigint NOT NULL,  -- says which of the fleet's keys it is under
    arrival bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    sealed bytea NOT NULL,
    received timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (box, incarnation, seq)
);
CREATE INDEX ON edged.audit (received);

CREATE TABLE edged.reports (login name PRIMARY KEY REFERENCES edged.boxes, sealed bytea NOT NULL);

-- A crash or a restore empties it, which drops the orders that were under way.
CREATE UNLOGGED TABLE edged.orders (
    id text PRIMARY KEY,
    box text NOT NULL,
    expires timestamptz NOT NULL,
    sealed bytea NOT NULL,
    taken boolean NOT NULL DEFAULT false,
    answer bytea
);

CREATE FUNCTION edged.me() RETURNS edged.boxes
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT * FROM edged.boxes WHERE login = session_user AND state = 'joined'
$$;

CREATE FUNCTION edged.require(VARIADIC roles text[]) RETURNS edged.boxes
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me edged.boxes := edged.me();
BEGIN
    IF me.role IS NULL THEN
        RAISE invalid_authorization_specification;
    ELSIF me.role <> ALL (roles) THEN
        RAISE insufficient_privilege;
    END IF;
    RETURN me;
END $$;

ALTER TABLE edged.fleet ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.history ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.boxes ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.objects ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.secrets ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.audit ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.reports ENABLE ROW LEVEL SECURITY;
ALTER TABLE edged.orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY admins ON edged.reports FOR SELECT USING ((SELECT (edged.me()).role) = 'admin');
CREATE POLICY admins ON edged.orders FOR SELECT USING ((SELECT (edged.me()).role) = 'admin');
CREATE POLICY members ON edged.fleet FOR SELECT USING ((SELECT (edged.me()).role) IS NOT NULL);
CREATE POLICY members ON edged.history FOR SELECT USING ((SELECT (edged.me()).role) IS NOT NULL);
CREATE POLICY members ON edged.boxes FOR SELECT USING ((SELECT (edged.me()).role) IS NOT NULL);
CREATE POLICY members ON edged.objects FOR SELECT USING ((SELECT (edged.me()).role) IS NOT NULL);
CREATE POLICY members ON edged.secrets FOR SELECT USING ((SELECT (edged.me()).role) IS NOT NULL);
CREATE POLICY own ON edged.audit FOR SELECT
    USING (box = (SELECT (edged.me()).name) OR (SELECT (edged.me()).role) = 'admin');

-- One change, on top of the revision that its box saw. Returns the new mark, or null if the hub has moved on.
CREATE FUNCTION edged.change(
    base bigint, base_mark bytea,
    kinds text[], ids text[], parents text[], removals boolean[], bodies bytea[], keys bytea[]
) RETURNS bytea
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET synchronous_commit = on AS $$
DECLARE
    me edged.boxes := edged.require('door', 'enrol', 'admin');
    next_mark bytea;
BEGIN
    UPDATE edged.fleet SET revision = base + 1
        WHERE revision = base AND base_mark = (SELECT mark FROM edged.history h WHERE h.revision = base);
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    IF coalesce(cardinality(kinds), 0) = 0 OR me.role <> 'admin' AND EXISTS (
        SELECT FROM unnest(kinds, ids, removals) AS n (kind, id, removed)
        LEFT JOIN edged.objects o ON (o.kind, o.id) = (n.kind, n.id)
        WHERE CASE n.kind
            WHEN 'lockdown' THEN
                starts_with(n.id, me.name || '/') AND (o.id IS NULL OR o.removed OR o.author = me.login)
            WHEN 'profile' THEN n.id = me.name
            WHEN 'person' THEN me.role = 'enrol' AND o.id IS NULL AND NOT n.removed
            WHEN 'enrolment' THEN me.role = 'enrol' AND (o.id IS NULL OR n.removed)
        END IS NOT TRUE
    ) THEN
        RAISE insufficient_privilege;
    END IF;
    INSERT INTO edged.objects
        SELECT n.kind, n.id, n.parent, base + 1, n.removed, me.login, n.sealed
        FROM unnest(kinds, ids, parents, removals, bodies) AS n (kind, id, parent, removed, sealed)
        ON CONFLICT (kind, id) DO UPDATE SET (parent, revision, removed, author, sealed) =
            (excluded.parent, excluded.revision, excluded.removed, excluded.author, excluded.sealed);
    INSERT INTO edged.secrets SELECT * FROM unnest(kinds, ids, keys)
        ON CONFLICT (kind, id) DO UPDATE SET wrapped = excluded.wrapped;
    DELETE FROM edged.objects WHERE kind = 'enrolment' AND parent IN (
        SELECT n.id FROM unnest(kinds, ids, removals) AS n (kind, id, removed)
        WHERE n.kind = 'person' AND n.removed
    );
    SELECT sha256(base_mark || string_agg(k, '')) INTO next_mark FROM unnest(keys) AS k;
    INSERT INTO edged.history VALUES (base + 1, next_mark);
    NOTIFY edged;
    RETURN next_mark;
END $$;

CREATE FUNCTION edged.log(incarnation text, revision bigint, seqs bigint[], bodies bytea[]) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me edged.boxes := edged.require('door', 'enrol', 'admin');
BEGIN
    INSERT INTO edged.audit (box, incarnation, seq, revision, sealed)
        SELECT me.name, log.incarnation, n.seq, log.revision, n.sealed
        FROM unnest(seqs, bodies) AS n (seq, sealed) ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION edged.report(applied bigint, alarms integer, sealed bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET synchronous_commit = off AS $$
BEGIN
    PERFORM edged.require('door', 'enrol', 'admin');
    UPDATE edged.boxes SET (seen, applied, alarms) = (now(), report.applied, report.alarms)
        WHERE login = session_user;
    INSERT INTO edged.reports VALUES (session_user, report.sealed)
        ON CONFLICT (login) DO UPDATE SET sealed = excluded.sealed;
END $$;

CREATE FUNCTION edged.give_order(id text, box text, sealed bytea, valid_s float8) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM edged.require('admin');
    DELETE FROM edged.orders WHERE expires < now() - interval '1 minute';
    INSERT INTO edged.orders VALUES (id, box, now() + make_interval(secs => valid_s), sealed);
    NOTIFY edged;
END $$;

-- Each is given out once, with the seconds that it has left.
CREATE FUNCTION edged.take_orders() RETURNS TABLE (id text, sealed bytea, left_s float8)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    UPDATE edged.orders SET taken = true WHERE box = (edged.me()).name AND NOT taken AND expires > now()
    RETURNING id, sealed, extract(epoch FROM expires - now())::float8
$$;

CREATE FUNCTION edged.answer(id text, answer bytea) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    UPDATE edged.orders o SET answer = answer.answer WHERE o.id = answer.id AND box = (edged.me()).name
$$;

-- Not for boxes. `verifier` is a SCRAM verifier, so that no password reaches the server's log.
CREATE FUNCTION edged.admit(login name, box text, role text, verifier text, welcome bytea, valid_s float8)
RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    expires timestamptz := now() + make_interval(secs => valid_s);
BEGIN
    EXECUTE format('CREATE ROLE %I LOGIN CONNECTION LIMIT 10 PASSWORD %L VALID UNTIL %L', login, verifier, expires);
    EXECUTE format('GRANT %I TO %I', login, current_user);  -- lets the owner end its connections
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), login);
    EXECUTE format('GRANT USAGE ON SCHEMA edged TO %I', login);
    INSERT INTO edged.boxes (login, name, role, expires, welcome) VALUES (login, box, role, expires, welcome);
END $$;

-- Not for boxes. Connections end first, since they may hold locks; the policies stop any that is left.
CREATE FUNCTION edged.cut_off(who name, why text) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = who AND pid <> pg_backend_pid();
    UPDATE edged.boxes SET state = why, welcome = NULL WHERE login = who;
    EXECUTE format('ALTER ROLE %I NOLOGIN', who);
END $$;

CREATE FUNCTION edged.invite(login name, box text, role text, verifier text, welcome bytea, valid_s float8)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM edged.require('admin');
    PERFORM edged.cut_off(b.login, 'revoked') FROM edged.boxes b WHERE b.name = box AND b.state = 'invited';
    PERFORM edged.admit(login, box, role, verifier, welcome, valid_s);
END $$;

CREATE FUNCTION edged.welcome() RETURNS TABLE (fleet text, version integer, welcome bytea)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT f.id, f.version, b.welcome FROM edged.boxes b, edged.fleet f
    WHERE b.login = session_user AND b.state = 'invited' AND b.expires > now()
$$;

-- Spends the invitation. An earlier box of the same name is cut off.
CREATE FUNCTION edged.accept(verifier text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    box text;
BEGIN
    SELECT name INTO box FROM edged.boxes
        WHERE login = session_user AND state = 'invited' AND expires > now() FOR UPDATE;
    IF NOT FOUND THEN
        RAISE invalid_authorization_specification;
    END IF;
    PERFORM edged.cut_off(login, 'revoked') FROM edged.boxes WHERE name = box AND state = 'joined';
    UPDATE edged.boxes SET state = 'joined', welcome = NULL WHERE login = session_user;
    EXECUTE format('ALTER ROLE %I PASSWORD %L VALID UNTIL ''infinity''', session_user, verifier);
END $$;

-- For a site whose people turn out to clash with the fleet's. Its invitation holds again.
CREATE FUNCTION edged.decline(verifier text, welcome bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    me edged.boxes := edged.require('admin');
BEGIN
    UPDATE edged.boxes SET state = 'invited', welcome = decline.welcome WHERE login = me.login;
    EXECUTE format('ALTER ROLE %I PASSWORD %L VALID UNTIL %L', me.login, verifier, me.expires);
END $$;

CREATE FUNCTION edged.revoke(box text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM edged.require('admin');
    PERFORM edged.cut_off(login, 'revoked') FROM edged.boxes WHERE name = box AND state <> 'revoked';
END $$;

CREATE FUNCTION edged.leave() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM edged.require('door', 'enrol', 'admin');
    PERFORM edged.cut_off(session_user, 'left');
END $$;

-- Only a box's login may use the schema, so PUBLIC here means the boxes.
REVOKE ALL ON FUNCTION edged.admit, edged.cut_off FROM PUBLIC;
GRANT SELECT ON edged.fleet, edged.history, edged.objects, edged.secrets, edged.audit, edged.reports,
    edged.orders TO PUBLIC;
GRANT SELECT (login, name, role, state, expires, seen, applied, alarms) ON edged.boxes TO PUBLIC;
DO $$ BEGIN
    EXECUTE format('REVOKE ALL ON DATABASE %I FROM PUBLIC', current_database());
END $$;
-- These take effect only where the hub is made by a superuser.
REVOKE ALL ON SCHEMA public FROM PUBLIC;
REVOKE ALL ON FUNCTION lo_create, lo_creat, lo_from_bytea FROM PUBLIC;
