SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.audit_refuses() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'the audit trail is append-only'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.account (
    name text NOT NULL,
    password_hash text NOT NULL,
    clinic text
);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.archive (
    id bigint NOT NULL,
    name text NOT NULL,
    location text NOT NULL,
    naming text NOT NULL,
    swept_at timestamp without time zone,
    unread_folders text,
    fault text NOT NULL
);
CREATE SEQUENCE public.archive_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.archive_id_seq OWNED BY public.archive.id;
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at timestamp without time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    reference text NOT NULL,
    detail text NOT NULL
);
CREATE SEQUENCE public.audit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_id_seq OWNED BY public.audit.id;
CREATE TABLE public.decision (
    id bigint NOT NULL,
    visit_id bigint NOT NULL,
    version integer NOT NULL,
    decided_at timestamp without time zone NOT NULL,
    report text NOT NULL
);
CREATE SEQUENCE public.decision_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.decision_id_seq OWNED BY public.decision.id;
CREATE TABLE public.fact (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.file (
    id bigint NOT NULL,
    archive_id bigint NOT NULL,
    key bytea NOT NULL,
    path text NOT NULL,
    raw_path bytea,
    size bigint NOT NULL,
    mtime_ns bigint NOT NULL,
    found_at timestamp without time zone NOT NULL,
    first_sweep boolean NOT NULL,
    missing_since timestamp without time zone,
    replaced_at timestamp without time zone,
    due_at double precision,
    rank bigint NOT NULL,
    attempts integer NOT NULL,
    lease text,
    holder text,
    outcome text NOT NULL,
    reason text NOT NULL,
    header text,
    camera text NOT NULL,
    digest text,
    result_id bigint,
    unplaced_since timestamp without time zone,
    identity text,
    issuer text NOT NULL,
    patient_id text NOT NULL,
    birth_date date,
    visit_id bigint,
    overwritten boolean NOT NULL,
    CONSTRAINT known_outcome CHECK ((outcome = ANY (ARRAY['graded'::text, 'ungradable'::text, 'not_fundus'::text, 'unsupported'::text, 'unreadable'::text, 'duplicate'::text, 'waiting'::text]))),
    CONSTRAINT waiting_is_queued CHECK (((outcome <> 'waiting'::text) OR (due_at IS NOT NULL)))
);
CREATE SEQUENCE public.file_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.file_id_seq OWNED BY public.file.id;
CREATE TABLE public.login (
    token_hash text NOT NULL,
    account text NOT NULL,
    started_at timestamp without time zone NOT NULL,
    seen_at timestamp without time zone NOT NULL
);
CREATE TABLE public.login_attempt (
    id bigint NOT NULL,
    name_hash text NOT NULL,
    at timestamp without time zone NOT NULL
);
CREATE SEQUENCE public.login_attempt_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.login_attempt_id_seq OWNED BY public.login_attempt.id;
CREATE TABLE public.nightly (
    day date NOT NULL,
    holder text NOT NULL,
    finished boolean NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    token text NOT NULL,
    kind text NOT NULL,
    recipient text NOT NULL,
    clinic text NOT NULL,
    notice_only boolean NOT NULL,
    reference text NOT NULL,
    urgency integer NOT NULL,
    replaces integer,
    created_at timestamp without time zone NOT NULL,
    state text NOT NULL,
    attempts integer NOT NULL,
    next_at timestamp without time zone NOT NULL,
    tried_at timestamp without time zone,
    holder text,
    reply text NOT NULL
);
CREATE SEQUENCE public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_id_seq OWNED BY public.outbox.id;
CREATE TABLE public.outbox_visit (
    outbox_id bigint NOT NULL,
    visit_id bigint NOT NULL,
    version integer NOT NULL,
    overdue boolean NOT NULL
);
CREATE TABLE public.photograph (
    digest text NOT NULL,
    reassignment text,
    signed_urgency integer,
    preview bytea NOT NULL
);
CREATE TABLE public.result (
    id bigint NOT NULL,
    digest text NOT NULL,
    model text NOT NULL,
    outcome text NOT NULL,
    reason text NOT NULL,
    grade integer,
    referable_probability double precision,
    scores text NOT NULL,
    created_at timestamp without time zone NOT NULL,
    heatmap bytea NOT NULL
);
CREATE SEQUENCE public.result_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.result_id_seq OWNED BY public.result.id;
CREATE TABLE public.service (
    holder text NOT NULL,
    role text NOT NULL,
    device text NOT NULL,
    model text NOT NULL,
    fault text NOT NULL,
    seen_at double precision NOT NULL
);
CREATE TABLE public.signoff (
    id bigint NOT NULL,
    visit_id bigint NOT NULL,
    reading text NOT NULL
);
CREATE SEQUENCE public.signoff_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.signoff_id_seq OWNED BY public.signoff.id;
CREATE TABLE public.tombstone (
    digest text NOT NULL
);
CREATE TABLE public.visit (
    id bigint NOT NULL,
    reference text NOT NULL,
    key text,
    issuer text NOT NULL,
    patient_id text NOT NULL,
    taken_on date,
    found_on date NOT NULL,
    look_back boolean NOT NULL,
    superseded boolean NOT NULL,
    clinic text NOT NULL,
    stale_since timestamp without time zone,
    seconds_to_result double precision,
    version integer NOT NULL,
    urgency integer,
    grade integer,
    due_on date,
    needs_review boolean NOT NULL,
    signed boolean NOT NULL,
    search text NOT NULL,
    state text NOT NULL,
    state_on date,
    state_note text NOT NULL,
    held boolean NOT NULL,
    mail_due_at timestamp without time zone,
    digested boolean NOT NULL,
    rescreened_from integer
);
CREATE SEQUENCE public.visit_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.visit_id_seq OWNED BY public.visit.id;
ALTER TABLE ONLY public.archive ALTER COLUMN id SET DEFAULT nextval('public.archive_id_seq'::regclass);
ALTER TABLE ONLY public.audit ALTER COLUMN id SET DEFAULT nextval('public.audit_id_seq'::regclass);
ALTER TABLE ONLY public.decision ALTER COLUMN id SET DEFAULT nextval('public.decision_id_seq'::regclass);
ALTER TABLE ONLY public.file ALTER COLUMN id SET DEFAULT nextval('public.file_id_seq'::regclass);
ALTER TABLE ONLY public.login_attempt ALTER COLUMN id SET DEFAULT nextval('public.login_attempt_id_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN id SET DEFAULT nextval('public.outbox_id_seq'::regclass);
ALTER TABLE ONLY public.result ALTER COLUMN id SET DEFAULT nextval('public.result_id_seq'::regclass);
ALTER TABLE ONLY public.signoff ALTER COLUMN id SET DEFAULT nextval('public.signoff_id_seq'::regclass);
ALTER TABLE ONLY public.visit ALTER COLUMN id SET DEFAULT nextval('public.visit_id_seq'::regclass);
INSERT INTO public.account VALUES ('ann', 'scrypt:32768:8:1$LmPPbNAfIeFcA4k8$8f53f4394eae3bb086716b632b37e5fc836f0d234df619d1ba2e9d0f9f867a0d16f23e8444f9ad1c20be61cd755f6879a49419941df2a198e786d463b51e3cb3', NULL);
INSERT INTO public.account VALUES ('north', 'scrypt:32768:8:1$kjTvnUApU9lJrZoE$6a3e1410f7037d9087f5083f3bfb1463a77524df2c28512b54eed182e38880edc422578531d22b69528cfb7680a33744d56aca288a4ac72f67775865e439457f', 'North');
INSERT INTO public.alembic_version VALUES ('0002');
INSERT INTO public.archive VALUES (1, 'main', '/archive', '099dd1996a4c537031965af04d617551bc17f11629ad83e4e6c28bf8c4bfd004', '2027-01-04 16:14:49.095642', '[]', '');
INSERT INTO public.audit VALUES (1, '2027-01-04 16:14:47.646317', 'drscreen', 'sent', 'AVSBASYM94VV', 'report, version 1, to north@example.org');
INSERT INTO public.audit VALUES (2, '2027-01-04 16:14:47.701455', 'drscreen', 'sent', '54H2DX2REG23', 'report, version 1, to north@example.org');
INSERT INTO public.audit VALUES (3, '2027-01-04 16:14:47.765151', 'drscreen', 'sent', 'S3DBR58S7GKZ', 'report, version 1, to north@example.org');
INSERT INTO public.audit VALUES (4, '2027-01-04 16:14:47.794797', 'drscreen', 'sent', 'AVSBASYM94VV', 'digest, version 1, to north@example.org');
INSERT INTO public.audit VALUES (5, '2027-01-04 16:14:47.795148', 'drscreen', 'sent', '54H2DX2REG23', 'digest, version 1, to north@example.org');
INSERT INTO public.audit VALUES (6, '2027-01-04 16:14:47.795333', 'drscreen', 'sent', 'S3DBR58S7GKZ', 'digest, version 1, to north@example.org');
INSERT INTO public.audit VALUES (7, '2027-01-04 16:14:47.795572', 'drscreen', 'sent', '2ZBTJRMYA2M2', 'digest, version 1, to north@example.org');
INSERT INTO public.audit VALUES (8, '2027-01-04 16:14:47.83717', 'drscreen', 'sent', 'RZH2M5593V9Q', 'digest, version 1, to fallback@example.org');
INSERT INTO public.audit VALUES (9, '2027-01-04 16:14:47.891798', 'grader', 'changed and signed', 'KG2YDN8SASB6', 'from version 1');
INSERT INTO public.audit VALUES (10, '2027-01-04 16:14:47.931735', 'grader', 'changed and signed', 'XJM45G2M55D9', 'from version 1');
INSERT INTO public.audit VALUES (11, '2027-01-04 16:14:47.971708', 'grader', 'signed', '54H2DX2REG23', 'from version 1');
INSERT INTO public.audit VALUES (12, '2027-01-04 16:14:48.018818', 'grader', 'changed and signed', '54H2DX2REG23', 'from version 2');
INSERT INTO public.audit VALUES (13, '2027-01-04 16:14:48.047275', 'clerk', 'booked', '54H2DX2REG23', '');
INSERT INTO public.audit VALUES (14, '2027-01-04 16:14:48.069604', 'clerk', 'missed', '54H2DX2REG23', '');
INSERT INTO public.audit VALUES (15, '2027-01-04 16:14:48.078649', 'clerk', 'booked', '54H2DX2REG23', '');
INSERT INTO public.audit VALUES (16, '2027-01-04 16:14:48.096762', 'clerk', 'seen', 'S3DBR58S7GKZ', '');
INSERT INTO public.audit VALUES (17, '2027-01-04 16:14:48.108499', 'me', 'reassigned', 'RZH2M5593V9Q', '');
INSERT INTO public.audit VALUES (18, '2027-01-04 16:14:48.270378', 'me', 'erased', 'AVSBASYM94VV', '');
INSERT INTO public.audit VALUES (19, '2027-01-04 16:14:48.995794', 'drscreen', 'sent', '54H2DX2REG23', 'correction, version 3, to north@example.org');
INSERT INTO public.audit VALUES (20, '2027-01-04 16:14:49.025605', 'drscreen', 'sent', 'RZH2M5593V9Q', 'retraction, version 1, to fallback@example.org');
INSERT INTO public.audit VALUES (21, '2027-01-04 16:14:49.793678', 'me', 'added an account', '', 'ann');
INSERT INTO public.audit VALUES (22, '2027-01-04 16:14:49.936381', 'me', 'added an account', '', 'north');
INSERT INTO public.decision VALUES (1, 3, 1, '2027-01-04 16:14:47.252262', '{"reference":"ZKPVNTAG96NZ","identity":{"patient_id":"","issuer":"","patient_name":"","birth_date":null,"taken_on":null,"eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-04-04","exhibits":[{"eye":null,"outcome":"graded","grade":2,"unsure":false,"path":"nameless.jpg","reason":"","digest":"02b827dfbbe4491484ce12bc2ea63bb36f64866326ec0c5d91cab37a470c34d9","result_id":1,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0020387365079570507,0.0,0.6393666887052516,0.311966764791677,0.0466278099951144],"unsure":false,"ungradable_probability":6.031384231997006e-6,"not_fundus_probability":1.4430047323710227e-8}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (3, 2, 1, '2027-01-04 16:14:47.308412', '{"reference":"RZH2M5593V9Q","identity":{"patient_id":"WRONG","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":2,"possible":false,"reasons":["The right eye has no photograph."]},"action":"A grader looks, or the patient is photographed again","due_on":"2027-02-01","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"moved.dcm","reason":"","digest":"b2ad26496810addf8463165fa355db476f3c79d54c2b14e201e35d12864a75c9","result_id":3,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7645414095135662,0.1794779400599132,0.05585092560339505,0.0,0.00012972482312556544],"unsure":false,"ungradable_probability":0.00010596314625105352,"not_fundus_probability":2.129073268797299e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (4, 4, 1, '2027-01-04 16:14:47.321731', '{"reference":"XJM45G2M55D9","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"counted_from":"2026-06-18","assessment":{"urgency":0,"possible":false,"reasons":[]},"action":"Routine annual screening","due_on":"2027-06-18","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-2/b.dcm","reason":"","digest":"5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1","result_id":2,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8028145320531468,0.15582357559202742,0.04123808109158156,0.0,0.00012381126324423342],"unsure":false,"ungradable_probability":0.00008474709351763421,"not_fundus_probability":6.842235139581376e-8}},{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-2/a.dcm","reason":"","digest":"f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2","result_id":4,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7952178354453139,0.15679139169143164,0.04786149114175409,0.0,0.00012928172150045159],"unsure":false,"ungradable_probability":0.00010494169966096534,"not_fundus_probability":2.0047770371567353e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (5, 5, 1, '2027-01-04 16:14:47.32991', '{"reference":"54H2DX2REG23","identity":{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-04-04","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/BOOKED-4/a.dcm","reason":"","digest":"45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453","result_id":6,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0043270507959647375,0.00008808627884493436,0.7041651336158243,0.26960144267475317,0.02181828663461277],"unsure":false,"ungradable_probability":0.00001383044532943245,"not_fundus_probability":2.44887549405437e-7}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/BOOKED-4/b.dcm","reason":"","digest":"bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681","result_id":8,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8255617337727248,0.13112225685515894,0.043193626068468105,0.0,0.00012238330364822136],"unsure":false,"ungradable_probability":0.00004595659576722699,"not_fundus_probability":1.290133378462066e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (6, 6, 1, '2027-01-04 16:14:47.342298', '{"reference":"KG2YDN8SASB6","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"counted_from":"2026-06-18","assessment":{"urgency":0,"possible":false,"reasons":[]},"action":"Routine annual screening","due_on":"2027-06-18","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/HIDDEN-0/b.dcm","reason":"","digest":"086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9","result_id":9,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.866262614151533,0.10551284635643154,0.028144902028253704,0.0,0.00007963746378175651],"unsure":false,"ungradable_probability":0.00012084053908645309,"not_fundus_probability":1.3361676204359796e-7}},{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/HIDDEN-0/a.dcm","reason":"","digest":"3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e","result_id":11,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7733814463590254,0.1659907838204432,0.06049559492966866,0.0,0.00013217489086281287],"unsure":false,"ungradable_probability":0.000025138558086168494,"not_fundus_probability":3.7775531092076875e-8}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (7, 7, 1, '2027-01-04 16:14:47.350567', '{"reference":"S3DBR58S7GKZ","identity":{"patient_id":"SEEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-04-04","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/SEEN-6/a.dcm","reason":"","digest":"da1cc549e27001e5353397e87b1fddb2753b5044b1f5797d6ef280bcaeacd32c","result_id":12,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0017868074552358504,0.0003175096884764361,0.7672155450355502,0.21309716599466538,0.017582971826072102],"unsure":false,"ungradable_probability":6.017842131333939e-6,"not_fundus_probability":5.25817261953776e-9}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/SEEN-6/b.dcm","reason":"","digest":"1deb6d3db9b8a1db8e69a8c0a86744d5b49bfde6628848a5d9968a459b55fcb2","result_id":10,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8620222533999093,0.10845750489739248,0.029433119390231466,0.0,0.00008712231246676971],"unsure":false,"ungradable_probability":0.00010981884754035498,"not_fundus_probability":1.1740459254783175e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (8, 8, 1, '2027-01-04 16:14:47.365922', '{"reference":"2ZBTJRMYA2M2","identity":{"patient_id":"WELL","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":0,"possible":false,"reasons":[]},"action":"Routine annual screening","due_on":"2028-01-04","exhibits":[{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/WELL-8/a.dcm","reason":"","digest":"29c5a63193ccfa3a1d347047c868473d33fa3a81d25b1634188578129ede28df","result_id":13,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.6897507487433642,0.23448812161996307,0.07566013311323827,0.0,0.00010099652343448229],"unsure":false,"ungradable_probability":0.000024849839105278715,"not_fundus_probability":1.215215256200608e-8}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/WELL-8/b.dcm","reason":"","digest":"78b6c1c66cc226726460847233d94b8f7717a0234002b0fa4ad2c72e9f8ccf88","result_id":14,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.792009384445806,0.15112098377218258,0.05677406930152795,0.0,0.00009556248048347982],"unsure":false,"ungradable_probability":0.000022467789588254128,"not_fundus_probability":3.274935200803242e-8}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (9, 6, 2, '2027-01-04 16:14:47.875883', '{"reference":"KG2YDN8SASB6","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"counted_from":"2026-06-18","assessment":{"urgency":5,"possible":false,"reasons":[]},"action":"Immediate specialist care","due_on":"2026-06-25","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/HIDDEN-0/b.dcm","reason":"","digest":"086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9","result_id":9,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.866262614151533,0.10551284635643154,0.028144902028253704,0.0,0.00007963746378175651],"unsure":false,"ungradable_probability":0.00012084053908645309,"not_fundus_probability":1.3361676204359796e-7}},{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/HIDDEN-0/a.dcm","reason":"","digest":"3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e","result_id":11,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7733814463590254,0.1659907838204432,0.06049559492966866,0.0,0.00013217489086281287],"unsure":false,"ungradable_probability":0.000025138558086168494,"not_fundus_probability":3.7775531092076875e-8}}],"doubts":[],"signoff":{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":4,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"New vessels","proposed":[{"eye":"right","quality":"gradable","grade":0,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9 left","3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e right"],"doubts":[]},"stands":false}');
INSERT INTO public.decision VALUES (10, 4, 2, '2027-01-04 16:14:47.916759', '{"reference":"XJM45G2M55D9","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"counted_from":"2026-06-18","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2026-09-16","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-2/b.dcm","reason":"","digest":"5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1","result_id":2,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8028145320531468,0.15582357559202742,0.04123808109158156,0.0,0.00012381126324423342],"unsure":false,"ungradable_probability":0.00008474709351763421,"not_fundus_probability":6.842235139581376e-8}},{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-2/a.dcm","reason":"","digest":"f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2","result_id":4,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7952178354453139,0.15679139169143164,0.04786149114175409,0.0,0.00012928172150045159],"unsure":false,"ungradable_probability":0.00010494169966096534,"not_fundus_probability":2.0047770371567353e-7}}],"doubts":[],"signoff":{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"Looked closely","proposed":[{"eye":"right","quality":"gradable","grade":0,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1 left","f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2 right"],"doubts":[]},"stands":false}');
INSERT INTO public.decision VALUES (17, 12, 1, '2027-01-04 16:14:48.759902', '{"reference":"DD3CY75SS6S2","identity":{"patient_id":"CLOCK","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2000-01-01","eye":null,"disputed":false},"counted_from":"2000-01-01","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2000-03-31","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/CLOCK-14/a.dcm","reason":"","digest":"ed56858d985e91a0b1444e434866e5ef0265c4e32b6406857cffd7e346e8ab79","result_id":18,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.006387449122939648,0.0018169682256679032,0.7478817126071828,0.2254351172219825,0.018478752822227107],"unsure":false,"ungradable_probability":0.000011817810302794385,"not_fundus_probability":3.379240831602459e-8}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/CLOCK-14/b.dcm","reason":"","digest":"5f26900c0c45015dd94de7fde59ba3c441a6c00626be89ef23aa1097bf64b548","result_id":16,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8027984164064041,0.15979021267903126,0.03736605571425494,0.0,0.000045315200309647974],"unsure":false,"ungradable_probability":0.00002253663095969083,"not_fundus_probability":3.017023197937618e-8}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (11, 5, 2, '2027-01-04 16:14:47.952559', '{"reference":"54H2DX2REG23","identity":{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-04-04","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/BOOKED-4/a.dcm","reason":"","digest":"45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453","result_id":6,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0043270507959647375,0.00008808627884493436,0.7041651336158243,0.26960144267475317,0.02181828663461277],"unsure":false,"ungradable_probability":0.00001383044532943245,"not_fundus_probability":2.44887549405437e-7}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/BOOKED-4/b.dcm","reason":"","digest":"bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681","result_id":8,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8255617337727248,0.13112225685515894,0.043193626068468105,0.0,0.00012238330364822136],"unsure":false,"ungradable_probability":0.00004595659576722699,"not_fundus_probability":1.290133378462066e-7}}],"doubts":[],"signoff":{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"First look","proposed":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453 right","bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681 left"],"doubts":[]},"stands":false}');
INSERT INTO public.decision VALUES (12, 5, 3, '2027-01-04 16:14:47.997046', '{"reference":"54H2DX2REG23","identity":{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":4,"possible":false,"reasons":[]},"action":"Urgent ophthalmology consultation","due_on":"2027-01-18","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/BOOKED-4/a.dcm","reason":"","digest":"45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453","result_id":6,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0043270507959647375,0.00008808627884493436,0.7041651336158243,0.26960144267475317,0.02181828663461277],"unsure":false,"ungradable_probability":0.00001383044532943245,"not_fundus_probability":2.44887549405437e-7}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/BOOKED-4/b.dcm","reason":"","digest":"bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681","result_id":8,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8255617337727248,0.13112225685515894,0.043193626068468105,0.0,0.00012238330364822136],"unsure":false,"ungradable_probability":0.00004595659576722699,"not_fundus_probability":1.290133378462066e-7}}],"doubts":[],"signoff":{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":3,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"Second look","proposed":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453 right","bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681 left"],"doubts":[]},"stands":false}');
INSERT INTO public.decision VALUES (13, 2, 2, '2027-01-04 16:14:48.191659', '{"reference":"RZH2M5593V9Q","identity":{"patient_id":"WRONG","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":2,"possible":false,"reasons":["The right eye has no photograph."]},"action":"A grader looks, or the patient is photographed again","due_on":"2027-02-01","exhibits":[],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (14, 9, 1, '2027-01-04 16:14:48.196737', '{"reference":"6EYVVFSBREAG","identity":{"patient_id":"RIGHT","issuer":"","patient_name":"","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":2,"possible":false,"reasons":["The right eye has no photograph."]},"action":"A grader looks, or the patient is photographed again","due_on":"2027-02-01","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"moved.dcm","reason":"","digest":"b2ad26496810addf8463165fa355db476f3c79d54c2b14e201e35d12864a75c9","result_id":3,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7645414095135662,0.1794779400599132,0.05585092560339505,0.0,0.00012972482312556544],"unsure":false,"ungradable_probability":0.00010596314625105352,"not_fundus_probability":2.129073268797299e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (15, 10, 1, '2027-01-04 16:14:48.744521', '{"reference":"8DP938GD5HB2","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":2,"possible":false,"reasons":["The right eye has no photograph good enough to grade.","The left eye has no photograph."]},"action":"A grader looks, or the patient is photographed again","due_on":"2027-02-01","exhibits":[{"eye":"right","outcome":"unreadable","grade":null,"unsure":false,"path":"north/later.dcm","reason":"the DICOM file has no whole pixel data: it is cut short or zero-filled","digest":"","result_id":null,"model":"","scores":null}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (16, 11, 1, '2027-01-04 16:14:48.749629', '{"reference":"SEHF46JMNPBM","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":0,"possible":false,"reasons":[]},"action":"Routine annual screening","due_on":"2028-01-04","exhibits":[{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-12/b.dcm","reason":"","digest":"01a0227bad7bce17fe08550c294e9f5ea1a60470b843a4e2176693c816f6c706","result_id":15,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.89001942249783,0.0865028791423223,0.02340078385882044,0.0,0.00007691450102725872],"unsure":false,"ungradable_probability":0.00008374818203632506,"not_fundus_probability":1.0924583770943741e-7}},{"eye":"right","outcome":"graded","grade":0,"unsure":false,"path":"north/ANSWERED-12/a.dcm","reason":"","digest":"e7789a3c770b88c8197188344899b19e5fe2c7547d4e75be33ba927cb5f3fdff","result_id":17,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7721057868986883,0.172668590374363,0.055122245692499794,0.0,0.0001033770344490148],"unsure":false,"ungradable_probability":0.000027108620400340122,"not_fundus_probability":1.4720942631551992e-8}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (18, 13, 1, '2027-01-04 16:14:48.771648', '{"reference":"Q2V4DBPDV5DD","identity":{"patient_id":"LATE","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-12-01","eye":null,"disputed":false},"counted_from":"2026-12-01","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-03-01","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/LATE-16/a.dcm","reason":"","digest":"b62a3f34964b90b8f49265eebc7320b53801526321ac029ea97743668911bda2","result_id":20,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.004095858207934899,0.001407898901904514,0.8171443826965895,0.15865653370863908,0.018695326484931996],"unsure":false,"ungradable_probability":7.667597148319771e-6,"not_fundus_probability":8.828977476893485e-8}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/LATE-16/b.dcm","reason":"","digest":"67a5276f64444c79b229501031791d0d8600d803007cc70d72c990b275212fc9","result_id":19,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.7494884381094655,0.18591723385396774,0.06443724480316215,2.726348729942263e-6,0.000154356884674689],"unsure":false,"ungradable_probability":0.00008799963014133327,"not_fundus_probability":1.3243907920346132e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.decision VALUES (19, 14, 1, '2027-01-04 16:14:49.376545', '{"reference":"8VT5NP68RKKN","identity":{"patient_id":"WAITING","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"counted_from":"2027-01-04","assessment":{"urgency":3,"possible":false,"reasons":[]},"action":"Refer to ophthalmology","due_on":"2027-04-04","exhibits":[{"eye":"right","outcome":"graded","grade":2,"unsure":false,"path":"north/WAITING-18/a.dcm","reason":"","digest":"58d045e005b3c658f9ac95a22671dab8760c8a5a7b2d1e2de3a3b593113cdd46","result_id":22,"model":"default-708c3d51","scores":{"grade":2,"probabilities":[0.0025485468907120445,0.0,0.7146953429817937,0.2352875095896224,0.04746860053787183],"unsure":false,"ungradable_probability":0.000016740809022142145,"not_fundus_probability":2.8734107704320166e-8}},{"eye":"left","outcome":"graded","grade":0,"unsure":false,"path":"north/WAITING-18/b.dcm","reason":"","digest":"2a8bc6a7a8d2aa7259b4cda3c6e0a735d1c4cc4ba7b5aacbfbbe3f4633c720f8","result_id":21,"model":"default-708c3d51","scores":{"grade":0,"probabilities":[0.8644347695671957,0.10392332005246219,0.031543568101162434,0.0,0.00009834227917965288],"unsure":false,"ungradable_probability":0.0001297180050552349,"not_fundus_probability":2.2850271202967676e-7}}],"doubts":[],"signoff":null,"stands":false}');
INSERT INTO public.fact VALUES ('routing', 'db67102aa57ef9b76ef4e0d7c78b88c390097e9758578cb9ceacf522c56eb60a');
INSERT INTO public.fact VALUES ('fault of naming in archive 1', '');
INSERT INTO public.fact VALUES ('digest for ', '2027-01-04');
INSERT INTO public.fact VALUES ('digest for North', '2027-01-04');
INSERT INTO public.fact VALUES ('fault of the mail relay', '');
INSERT INTO public.file VALUES (15, 1, '\xf78624bafa9500ad9588d2930c425733', '', NULL, 94630, 1799079286076370057, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'unsupported', 'erased on request', NULL, '', NULL, NULL, NULL, NULL, '', '', NULL, NULL, false);
INSERT INTO public.file VALUES (2, 1, '\x7a67400b58ad28a706f81c6f549340ff', 'nameless.jpg', NULL, 112195, 1799079286078377449, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"JPEG","identity":{"patient_id":"","issuer":"","patient_name":"","birth_date":null,"taken_on":null,"eye":null,"disputed":false},"eyes":[],"study":"","institution":"","station":"","camera":""}', '', '02b827dfbbe4491484ce12bc2ea63bb36f64866326ec0c5d91cab37a470c34d9', 1, NULL, '{"patient_id":"","issuer":"","patient_name":"","birth_date":null,"taken_on":null,"eye":null,"disputed":false}', '', '', NULL, 3, false);
INSERT INTO public.file VALUES (3, 1, '\x8a94736ec6e50c15ed135572e113dffb', 'north/ANSWERED-2/a.dcm', NULL, 95442, 1799079286003092110, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', 'f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2', 4, NULL, '{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":"right","disputed":false}', '', 'ANSWERED', NULL, 4, false);
INSERT INTO public.file VALUES (4, 1, '\x901d8416933b827f39702e0b6cc6c44d', 'north/ANSWERED-2/b.dcm', NULL, 95314, 1799079286014190104, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1', 2, NULL, '{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":"left","disputed":false}', '', 'ANSWERED', NULL, 4, false);
INSERT INTO public.file VALUES (5, 1, '\x11cec31056c0f3cae5c7bb8e26f7af9e', 'north/BOOKED-4/a.dcm', NULL, 103870, 1799079286022209409, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', '45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453', 6, NULL, '{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'BOOKED', NULL, 5, false);
INSERT INTO public.file VALUES (6, 1, '\x00871c312f9fe32acb6f95cb12f2e2fa', 'north/BOOKED-4/b.dcm', NULL, 95552, 1799079286029978931, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', 'bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681', 8, NULL, '{"patient_id":"BOOKED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'BOOKED', NULL, 5, false);
INSERT INTO public.file VALUES (9, 1, '\xc5beb2dc6dea1a54420d3c964efcf4e0', 'north/HIDDEN-0/a.dcm', NULL, 95362, 1799079285992187485, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', '3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e', 11, NULL, '{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":"right","disputed":false}', '', 'HIDDEN', NULL, 6, false);
INSERT INTO public.file VALUES (10, 1, '\xbee640b73b630c177e3775af3dc4b526', 'north/HIDDEN-0/b.dcm', NULL, 95492, 1799079285999612463, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9', 9, NULL, '{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-06-18","eye":"left","disputed":false}', '', 'HIDDEN', NULL, 6, false);
INSERT INTO public.file VALUES (11, 1, '\x898557aff8cc73745a24195f182160c8', 'north/SEEN-6/a.dcm', NULL, 104512, 1799079286039682576, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"SEEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', 'da1cc549e27001e5353397e87b1fddb2753b5044b1f5797d6ef280bcaeacd32c', 12, NULL, '{"patient_id":"SEEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'SEEN', NULL, 7, false);
INSERT INTO public.file VALUES (1, 1, '\x41a34a610c1ec2e8c12fb033c264129a', 'moved.dcm', NULL, 95392, 1799079286081502648, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"WRONG","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', 'b2ad26496810addf8463165fa355db476f3c79d54c2b14e201e35d12864a75c9', 3, NULL, '{"patient_id":"RIGHT","issuer":"","patient_name":"","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'RIGHT', NULL, 9, false);
INSERT INTO public.file VALUES (7, 1, '\x96b5c8aa15c723247d6053348783d816', '', NULL, 104194, 1799079286061363737, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'unsupported', 'erased on request', NULL, '', NULL, NULL, NULL, NULL, '', '', NULL, NULL, false);
INSERT INTO public.file VALUES (8, 1, '\xbe2c821ea1289b822b6e80d13eaf8ebb', '', NULL, 95392, 1799079286068680003, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'unsupported', 'erased on request', NULL, '', NULL, NULL, NULL, NULL, '', '', NULL, NULL, false);
INSERT INTO public.file VALUES (12, 1, '\x645fb0336f34bb3411fa031dde32522c', 'north/SEEN-6/b.dcm', NULL, 95464, 1799079286043020542, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"SEEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '1deb6d3db9b8a1db8e69a8c0a86744d5b49bfde6628848a5d9968a459b55fcb2', 10, NULL, '{"patient_id":"SEEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'SEEN', NULL, 7, false);
INSERT INTO public.file VALUES (13, 1, '\xd5f66eaf23800596fa21b14855bbd70d', 'north/WELL-8/a.dcm', NULL, 95340, 1799079286050502616, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"WELL","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', '29c5a63193ccfa3a1d347047c868473d33fa3a81d25b1634188578129ede28df', 13, NULL, '{"patient_id":"WELL","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'WELL', NULL, 8, false);
INSERT INTO public.file VALUES (14, 1, '\x66031368cfbe5f46c246621f8d256a2f', 'north/WELL-8/b.dcm', NULL, 95464, 1799079286057959662, '2027-01-04 16:14:46.188183', true, NULL, NULL, NULL, -1799079286178, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"WELL","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '78b6c1c66cc226726460847233d94b8f7717a0234002b0fa4ad2c72e9f8ccf88', 14, NULL, '{"patient_id":"WELL","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'WELL', NULL, 8, false);
INSERT INTO public.file VALUES (22, 1, '\x86ebe92b5f304e53e8490e5a4356f898', 'north/later.dcm', NULL, 94530, 1799079288286942542, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'unreadable', 'the DICOM file has no whole pixel data: it is cut short or zero-filled', '{"kind":"DICOM","identity":{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', NULL, NULL, NULL, '{"patient_id":"HIDDEN","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'HIDDEN', NULL, 10, false);
INSERT INTO public.file VALUES (23, 1, '\x9257f50fbdeaafb81711012064288eb1', 'north/WAITING-18/a.dcm', NULL, 103892, 1799079289039386693, '2027-01-04 16:14:49.086894', false, NULL, NULL, NULL, -1799079289061, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"WAITING","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', '58d045e005b3c658f9ac95a22671dab8760c8a5a7b2d1e2de3a3b593113cdd46', 22, NULL, '{"patient_id":"WAITING","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'WAITING', NULL, 14, false);
INSERT INTO public.file VALUES (24, 1, '\xdf92dad24e23612e872b5f7e5bee2d87', 'north/WAITING-18/b.dcm', NULL, 95510, 1799079289051098892, '2027-01-04 16:14:49.086894', false, NULL, NULL, NULL, -1799079289061, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"WAITING","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '2a8bc6a7a8d2aa7259b4cda3c6e0a735d1c4cc4ba7b5aacbfbbe3f4633c720f8', 21, NULL, '{"patient_id":"WAITING","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'WAITING', NULL, 14, false);
INSERT INTO public.file VALUES (16, 1, '\x9fca2dc8a2674d6279d001a8f1896166', 'north/ANSWERED-12/a.dcm', NULL, 95378, 1799079288296764905, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', 'e7789a3c770b88c8197188344899b19e5fe2c7547d4e75be33ba927cb5f3fdff', 17, NULL, '{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"right","disputed":false}', '', 'ANSWERED', NULL, 11, false);
INSERT INTO public.file VALUES (17, 1, '\xada71418c30dd9f1063d7f120cee0306', 'north/ANSWERED-12/b.dcm', NULL, 95454, 1799079288304288690, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '01a0227bad7bce17fe08550c294e9f5ea1a60470b843a4e2176693c816f6c706', 15, NULL, '{"patient_id":"ANSWERED","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2027-01-04","eye":"left","disputed":false}', '', 'ANSWERED', NULL, 11, false);
INSERT INTO public.file VALUES (18, 1, '\xba6ed493442eb0487860970eedea2417', 'north/CLOCK-14/a.dcm', NULL, 103848, 1799079288311951914, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"CLOCK","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2000-01-01","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', 'ed56858d985e91a0b1444e434866e5ef0265c4e32b6406857cffd7e346e8ab79', 18, NULL, '{"patient_id":"CLOCK","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2000-01-01","eye":"right","disputed":false}', '', 'CLOCK', NULL, 12, false);
INSERT INTO public.file VALUES (19, 1, '\x4e95397855651da87e1ec7a788e94dbc', 'north/CLOCK-14/b.dcm', NULL, 95450, 1799079288315361547, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"CLOCK","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2000-01-01","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '5f26900c0c45015dd94de7fde59ba3c441a6c00626be89ef23aa1097bf64b548', 16, NULL, '{"patient_id":"CLOCK","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2000-01-01","eye":"left","disputed":false}', '', 'CLOCK', NULL, 12, false);
INSERT INTO public.file VALUES (20, 1, '\xdad03bcd48a574903381aeda0548fd40', 'north/LATE-16/a.dcm', NULL, 104176, 1799079288323132852, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"LATE","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-12-01","eye":null,"disputed":false},"eyes":["right"],"study":"","institution":"","station":"","camera":""}', '', 'b62a3f34964b90b8f49265eebc7320b53801526321ac029ea97743668911bda2', 20, NULL, '{"patient_id":"LATE","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-12-01","eye":"right","disputed":false}', '', 'LATE', NULL, 13, false);
INSERT INTO public.file VALUES (21, 1, '\x9e2a0d227c07b31e77835def783051ab', 'north/LATE-16/b.dcm', NULL, 95430, 1799079288330576819, '2027-01-04 16:14:48.354439', false, NULL, NULL, NULL, -1799079288336, 0, NULL, NULL, 'graded', '', '{"kind":"DICOM","identity":{"patient_id":"LATE","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-12-01","eye":null,"disputed":false},"eyes":["left"],"study":"","institution":"","station":"","camera":""}', '', '67a5276f64444c79b229501031791d0d8600d803007cc70d72c990b275212fc9', 19, NULL, '{"patient_id":"LATE","issuer":"","patient_name":"Doe, Jo","birth_date":null,"taken_on":"2026-12-01","eye":"left","disputed":false}', '', 'LATE', NULL, 13, false);
INSERT INTO public.outbox VALUES (8, '8f2e45c5ee225c5f02e7368ceaad22ac', 'report', 'north@example.org', 'North', false, '8VT5NP68RKKN', 3, NULL, '2027-01-04 16:14:49.463645', 'waiting', 1, '2027-01-04 16:15:49.600254', '2027-01-04 16:14:49.600249', NULL, '451 later');
INSERT INTO public.outbox VALUES (1, 'aae11d4b8c2e7e6e038d3b64e68e5e52', 'report', 'north@example.org', 'North', false, 'AVSBASYM94VV', 3, NULL, '2027-01-04 16:14:47.423878', 'sent', 1, '2027-01-04 16:15:47.643581', '2027-01-04 16:14:47.643575', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (2, 'f48bd7a4d579fdd5ce2c609a8009fd07', 'report', 'north@example.org', 'North', false, '54H2DX2REG23', 3, NULL, '2027-01-04 16:14:47.428858', 'sent', 1, '2027-01-04 16:15:47.69524', '2027-01-04 16:14:47.695234', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (3, '9b6f0c253b8dc1506305e6dfc8504ed7', 'report', 'north@example.org', 'North', false, 'S3DBR58S7GKZ', 3, NULL, '2027-01-04 16:14:47.440325', 'sent', 1, '2027-01-04 16:15:47.75333', '2027-01-04 16:14:47.753323', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (5, '400245054af3b729e296c612a317b7af', 'digest', 'north@example.org', 'North', false, '2027-01-04', 3, NULL, '2027-01-04 16:14:47.487629', 'sent', 1, '2027-01-04 16:15:47.792728', '2027-01-04 16:14:47.792722', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (4, '58a9ff2d3dd59730cce3c9ed576f6a14', 'digest', 'fallback@example.org', '', false, '2027-01-04', 2, NULL, '2027-01-04 16:14:47.469145', 'sent', 1, '2027-01-04 16:15:47.828146', '2027-01-04 16:14:47.828141', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (6, '1dbc9abad138902b4c36a3b98d00ef59', 'correction', 'north@example.org', 'North', false, '54H2DX2REG23', 4, 1, '2027-01-04 16:14:48.840683', 'sent', 1, '2027-01-04 16:15:48.991599', '2027-01-04 16:14:48.991591', 'host:1:1', '250 queued');
INSERT INTO public.outbox VALUES (7, 'b61c5b1baac62969b918fa1dc63d31b4', 'retraction', 'fallback@example.org', '', true, 'RZH2M5593V9Q', 2, 1, '2027-01-04 16:14:48.843538', 'sent', 1, '2027-01-04 16:15:49.02376', '2027-01-04 16:14:49.023756', 'host:1:1', '250 queued');
INSERT INTO public.outbox_visit VALUES (2, 5, 1, false);
INSERT INTO public.outbox_visit VALUES (3, 7, 1, false);
INSERT INTO public.outbox_visit VALUES (4, 2, 1, false);
INSERT INTO public.outbox_visit VALUES (5, 5, 1, false);
INSERT INTO public.outbox_visit VALUES (5, 7, 1, false);
INSERT INTO public.outbox_visit VALUES (5, 8, 1, false);
INSERT INTO public.outbox_visit VALUES (6, 5, 3, false);
INSERT INTO public.outbox_visit VALUES (7, 2, 1, false);
INSERT INTO public.outbox_visit VALUES (8, 14, 1, false);
INSERT INTO public.photograph VALUES ('02b827dfbbe4491484ce12bc2ea63bb36f64866326ec0c5d91cab37a470c34d9', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('1deb6d3db9b8a1db8e69a8c0a86744d5b49bfde6628848a5d9968a459b55fcb2', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('da1cc549e27001e5353397e87b1fddb2753b5044b1f5797d6ef280bcaeacd32c', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('29c5a63193ccfa3a1d347047c868473d33fa3a81d25b1634188578129ede28df', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('78b6c1c66cc226726460847233d94b8f7717a0234002b0fa4ad2c72e9f8ccf88', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9', NULL, 0, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e', NULL, 5, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1', NULL, 0, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2', NULL, 3, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453', NULL, 4, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681', NULL, 0, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('b2ad26496810addf8463165fa355db476f3c79d54c2b14e201e35d12864a75c9', '{"patient_id":"RIGHT","issuer":"","patient_name":"","birth_date":null,"taken_on":null,"eye":null,"disputed":false}', NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('01a0227bad7bce17fe08550c294e9f5ea1a60470b843a4e2176693c816f6c706', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('5f26900c0c45015dd94de7fde59ba3c441a6c00626be89ef23aa1097bf64b548', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('e7789a3c770b88c8197188344899b19e5fe2c7547d4e75be33ba927cb5f3fdff', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('ed56858d985e91a0b1444e434866e5ef0265c4e32b6406857cffd7e346e8ab79', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('67a5276f64444c79b229501031791d0d8600d803007cc70d72c990b275212fc9', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('b62a3f34964b90b8f49265eebc7320b53801526321ac029ea97743668911bda2', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('2a8bc6a7a8d2aa7259b4cda3c6e0a735d1c4cc4ba7b5aacbfbbe3f4633c720f8', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.photograph VALUES ('58d045e005b3c658f9ac95a22671dab8760c8a5a7b2d1e2de3a3b593113cdd46', NULL, NULL, '\xffd8ffe000104a46494600010100000100010000ffdb0043000201010101010201010102020202020403020202020504040304060506060605060606070908060709070606080b08090a0a0a0a0a06080b0c0b0a0c090a0a0affdb004301020202020202050303050a0706070a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0a0affc00011080008000803012200021101031101ffc400150001010000000000000000000000000000000affc40014100100000000000000000000000000000000ffc40014010100000000000000000000000000000000ffc40014110100000000000000000000000000000000ffda000c03010002110311003f009ff001ffd9');
INSERT INTO public.result VALUES (1, '02b827dfbbe4491484ce12bc2ea63bb36f64866326ec0c5d91cab37a470c34d9', 'default-708c3d51', 'graded', '', 2, 0.9979612634920431, '{"grade":2,"probabilities":[0.0020387365079570507,0.0,0.6393666887052516,0.311966764791677,0.0466278099951144],"unsure":false,"ungradable_probability":6.031384231997006e-6,"not_fundus_probability":1.4430047323710227e-8}', '2027-01-04 16:14:46.461603', '\x00000000');
INSERT INTO public.result VALUES (2, '5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1', 'default-708c3d51', 'graded', '', 0, 0.04136189235482579, '{"grade":0,"probabilities":[0.8028145320531468,0.15582357559202742,0.04123808109158156,0.0,0.00012381126324423342],"unsure":false,"ungradable_probability":0.00008474709351763421,"not_fundus_probability":6.842235139581376e-8}', '2027-01-04 16:14:46.484337', '\x00000000');
INSERT INTO public.result VALUES (3, 'b2ad26496810addf8463165fa355db476f3c79d54c2b14e201e35d12864a75c9', 'default-708c3d51', 'graded', '', 0, 0.05598065042652062, '{"grade":0,"probabilities":[0.7645414095135662,0.1794779400599132,0.05585092560339505,0.0,0.00012972482312556544],"unsure":false,"ungradable_probability":0.00010596314625105352,"not_fundus_probability":2.129073268797299e-7}', '2027-01-04 16:14:46.488239', '\x00000000');
INSERT INTO public.result VALUES (4, 'f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2', 'default-708c3d51', 'graded', '', 0, 0.04799077286325454, '{"grade":0,"probabilities":[0.7952178354453139,0.15679139169143164,0.04786149114175409,0.0,0.00012928172150045159],"unsure":false,"ungradable_probability":0.00010494169966096534,"not_fundus_probability":2.0047770371567353e-7}', '2027-01-04 16:14:46.498486', '\x00000000');
INSERT INTO public.result VALUES (6, '45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453', 'default-708c3d51', 'graded', '', 2, 0.9955848629251902, '{"grade":2,"probabilities":[0.0043270507959647375,0.00008808627884493436,0.7041651336158243,0.26960144267475317,0.02181828663461277],"unsure":false,"ungradable_probability":0.00001383044532943245,"not_fundus_probability":2.44887549405437e-7}', '2027-01-04 16:14:46.761114', '\x00000000');
INSERT INTO public.result VALUES (8, 'bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681', 'default-708c3d51', 'graded', '', 0, 0.043316009372116326, '{"grade":0,"probabilities":[0.8255617337727248,0.13112225685515894,0.043193626068468105,0.0,0.00012238330364822136],"unsure":false,"ungradable_probability":0.00004595659576722699,"not_fundus_probability":1.290133378462066e-7}', '2027-01-04 16:14:46.780679', '\x00000000');
INSERT INTO public.result VALUES (15, '01a0227bad7bce17fe08550c294e9f5ea1a60470b843a4e2176693c816f6c706', 'default-708c3d51', 'graded', '', 0, 0.0234776983598477, '{"grade":0,"probabilities":[0.89001942249783,0.0865028791423223,0.02340078385882044,0.0,0.00007691450102725872],"unsure":false,"ungradable_probability":0.00008374818203632506,"not_fundus_probability":1.0924583770943741e-7}', '2027-01-04 16:14:48.569976', '\x00000000');
INSERT INTO public.result VALUES (9, '086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9', 'default-708c3d51', 'graded', '', 0, 0.02822453949203546, '{"grade":0,"probabilities":[0.866262614151533,0.10551284635643154,0.028144902028253704,0.0,0.00007963746378175651],"unsure":false,"ungradable_probability":0.00012084053908645309,"not_fundus_probability":1.3361676204359796e-7}', '2027-01-04 16:14:46.977507', '\x00000000');
INSERT INTO public.result VALUES (10, '1deb6d3db9b8a1db8e69a8c0a86744d5b49bfde6628848a5d9968a459b55fcb2', 'default-708c3d51', 'graded', '', 0, 0.029520241702698236, '{"grade":0,"probabilities":[0.8620222533999093,0.10845750489739248,0.029433119390231466,0.0,0.00008712231246676971],"unsure":false,"ungradable_probability":0.00010981884754035498,"not_fundus_probability":1.1740459254783175e-7}', '2027-01-04 16:14:46.981262', '\x00000000');
INSERT INTO public.result VALUES (11, '3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e', 'default-708c3d51', 'graded', '', 0, 0.060627769820531474, '{"grade":0,"probabilities":[0.7733814463590254,0.1659907838204432,0.06049559492966866,0.0,0.00013217489086281287],"unsure":false,"ungradable_probability":0.000025138558086168494,"not_fundus_probability":3.7775531092076875e-8}', '2027-01-04 16:14:46.982801', '\x00000000');
INSERT INTO public.result VALUES (12, 'da1cc549e27001e5353397e87b1fddb2753b5044b1f5797d6ef280bcaeacd32c', 'default-708c3d51', 'graded', '', 2, 0.9978956828562877, '{"grade":2,"probabilities":[0.0017868074552358504,0.0003175096884764361,0.7672155450355502,0.21309716599466538,0.017582971826072102],"unsure":false,"ungradable_probability":6.017842131333939e-6,"not_fundus_probability":5.25817261953776e-9}', '2027-01-04 16:14:46.990969', '\x00000000');
INSERT INTO public.result VALUES (13, '29c5a63193ccfa3a1d347047c868473d33fa3a81d25b1634188578129ede28df', 'default-708c3d51', 'graded', '', 0, 0.07576112963667275, '{"grade":0,"probabilities":[0.6897507487433642,0.23448812161996307,0.07566013311323827,0.0,0.00010099652343448229],"unsure":false,"ungradable_probability":0.000024849839105278715,"not_fundus_probability":1.215215256200608e-8}', '2027-01-04 16:14:47.108778', '\x00000000');
INSERT INTO public.result VALUES (14, '78b6c1c66cc226726460847233d94b8f7717a0234002b0fa4ad2c72e9f8ccf88', 'default-708c3d51', 'graded', '', 0, 0.05686963178201143, '{"grade":0,"probabilities":[0.792009384445806,0.15112098377218258,0.05677406930152795,0.0,0.00009556248048347982],"unsure":false,"ungradable_probability":0.000022467789588254128,"not_fundus_probability":3.274935200803242e-8}', '2027-01-04 16:14:47.116754', '\x00000000');
INSERT INTO public.result VALUES (16, '5f26900c0c45015dd94de7fde59ba3c441a6c00626be89ef23aa1097bf64b548', 'default-708c3d51', 'graded', '', 0, 0.03741137091456459, '{"grade":0,"probabilities":[0.8027984164064041,0.15979021267903126,0.03736605571425494,0.0,0.000045315200309647974],"unsure":false,"ungradable_probability":0.00002253663095969083,"not_fundus_probability":3.017023197937618e-8}', '2027-01-04 16:14:48.571587', '\x00000000');
INSERT INTO public.result VALUES (17, 'e7789a3c770b88c8197188344899b19e5fe2c7547d4e75be33ba927cb5f3fdff', 'default-708c3d51', 'graded', '', 0, 0.05522562272694881, '{"grade":0,"probabilities":[0.7721057868986883,0.172668590374363,0.055122245692499794,0.0,0.0001033770344490148],"unsure":false,"ungradable_probability":0.000027108620400340122,"not_fundus_probability":1.4720942631551992e-8}', '2027-01-04 16:14:48.572905', '\x00000000');
INSERT INTO public.result VALUES (18, 'ed56858d985e91a0b1444e434866e5ef0265c4e32b6406857cffd7e346e8ab79', 'default-708c3d51', 'graded', '', 2, 0.9917955826513924, '{"grade":2,"probabilities":[0.006387449122939648,0.0018169682256679032,0.7478817126071828,0.2254351172219825,0.018478752822227107],"unsure":false,"ungradable_probability":0.000011817810302794385,"not_fundus_probability":3.379240831602459e-8}', '2027-01-04 16:14:48.57411', '\x00000000');
INSERT INTO public.result VALUES (19, '67a5276f64444c79b229501031791d0d8600d803007cc70d72c990b275212fc9', 'default-708c3d51', 'graded', '', 0, 0.06459432803656678, '{"grade":0,"probabilities":[0.7494884381094655,0.18591723385396774,0.06443724480316215,2.726348729942263e-6,0.000154356884674689],"unsure":false,"ungradable_probability":0.00008799963014133327,"not_fundus_probability":1.3243907920346132e-7}', '2027-01-04 16:14:48.665794', '\x00000000');
INSERT INTO public.result VALUES (20, 'b62a3f34964b90b8f49265eebc7320b53801526321ac029ea97743668911bda2', 'default-708c3d51', 'graded', '', 2, 0.9944962428901606, '{"grade":2,"probabilities":[0.004095858207934899,0.001407898901904514,0.8171443826965895,0.15865653370863908,0.018695326484931996],"unsure":false,"ungradable_probability":7.667597148319771e-6,"not_fundus_probability":8.828977476893485e-8}', '2027-01-04 16:14:48.667939', '\x00000000');
INSERT INTO public.result VALUES (21, '2a8bc6a7a8d2aa7259b4cda3c6e0a735d1c4cc4ba7b5aacbfbbe3f4633c720f8', 'default-708c3d51', 'graded', '', 0, 0.031641910380342086, '{"grade":0,"probabilities":[0.8644347695671957,0.10392332005246219,0.031543568101162434,0.0,0.00009834227917965288],"unsure":false,"ungradable_probability":0.0001297180050552349,"not_fundus_probability":2.2850271202967676e-7}', '2027-01-04 16:14:49.27998', '\x00000000');
INSERT INTO public.result VALUES (22, '58d045e005b3c658f9ac95a22671dab8760c8a5a7b2d1e2de3a3b593113cdd46', 'default-708c3d51', 'graded', '', 2, 0.997451453109288, '{"grade":2,"probabilities":[0.0025485468907120445,0.0,0.7146953429817937,0.2352875095896224,0.04746860053787183],"unsure":false,"ungradable_probability":0.000016740809022142145,"not_fundus_probability":2.8734107704320166e-8}', '2027-01-04 16:14:49.284276', '\x00000000');
INSERT INTO public.signoff VALUES (1, 6, '{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":4,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"New vessels","proposed":[{"eye":"right","quality":"gradable","grade":0,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["086cc8aec51f1d5951d857243b88418d000ce20794f463b91ef9c694ad5d09a9 left","3207e6e87afa0548cb561382d546a1c4c3d3109206a4e331841a906c3bb7875e right"],"doubts":[]}');
INSERT INTO public.signoff VALUES (2, 4, '{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"Looked closely","proposed":[{"eye":"right","quality":"gradable","grade":0,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["5b233512a39ae10bd86e364bcb21a0781f416437d4f33419924be4ec33b3bbc1 left","f72b50e1517feb139fb2d432c530f9d039212d6933eced51459f1ce50cfaf2a2 right"],"doubts":[]}');
INSERT INTO public.signoff VALUES (3, 5, '{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"First look","proposed":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453 right","bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681 left"],"doubts":[]}');
INSERT INTO public.signoff VALUES (4, 5, '{"grader":"grader","signed_on":"2027-01-04","readings":[{"eye":"right","quality":"gradable","grade":3,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"other_finding":"","refer":false,"reason":"Second look","proposed":[{"eye":"right","quality":"gradable","grade":2,"oedema":false},{"eye":"left","quality":"gradable","grade":0,"oedema":false}],"seen":["45f5e4715657c41218d2dba89eae87d33fcf19b139e6a5bc118d0c26a855f453 right","bd00a22c9fd85f940f2b345cf79fb00f58ff28cb278e5c07369a20ad41dc0681 left"],"doubts":[]}');
INSERT INTO public.tombstone VALUES ('ae5ffce7bc97ac1bd2de6be96549e07990ea51b5ba29779cc79925133b02dba3');
INSERT INTO public.tombstone VALUES ('16ec46dc49ea73a0fda90f1f199b0e5f62386897e52e70a519373fdc7e0dfe35');
INSERT INTO public.visit VALUES (3, 'ZKPVNTAG96NZ', NULL, '', '', NULL, '2027-01-04', true, false, '', NULL, 1.070242, 1, 3, 2, '2027-04-04', false, false, 'zkpvntag96nz   nameless.jpg', 'open', NULL, '', true, NULL, false, NULL);
INSERT INTO public.visit VALUES (8, '2ZBTJRMYA2M2', 'e5fb3e71a1bcd4465ce0864ab2de310bb07b4d028fc93bb7a44a179dc76e777d', '', 'WELL', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 1.180104, 1, 0, 0, '2028-01-04', false, false, '2zbtjrmya2m2 well doe, jo', '', NULL, '', false, NULL, true, NULL);
INSERT INTO public.visit VALUES (7, 'S3DBR58S7GKZ', '2381f362222fcc15fea18fac51a40099487b4478bb8b6594e12d21ba4cfbaa27', '', 'SEEN', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 1.172123, 1, 3, 2, '2027-04-04', false, false, 's3dbr58s7gkz seen doe, jo', 'seen', '2027-01-04', 'Laser', false, NULL, true, NULL);
INSERT INTO public.visit VALUES (12, 'DD3CY75SS6S2', '88ee84c4b19a60a5f39a0ce161b11ff01f2e9e1ad7b5939c52f7ab5d58bbf808', '', 'CLOCK', '2000-01-01', '2027-01-04', true, false, 'North', NULL, 0.413152, 1, 3, 2, '2000-03-31', false, false, 'dd3cy75ss6s2 clock doe, jo', 'open', NULL, '', true, NULL, false, NULL);
INSERT INTO public.visit VALUES (13, 'Q2V4DBPDV5DD', 'eae210f0058a4304ed55eccbd6585a68d36f3a1641d0ad856bd1050236c11376', '', 'LATE', '2026-12-01', '2027-01-04', true, false, 'North', NULL, 0.420954, 1, 3, 2, '2027-03-01', false, false, 'q2v4dbpdv5dd late doe, jo', 'open', NULL, '', true, NULL, false, NULL);
INSERT INTO public.visit VALUES (6, 'KG2YDN8SASB6', 'e1c6ae0c030314b28e54b77386d0c1b57534e59c5fd70ddb763c91969d85e24b', '', 'HIDDEN', '2026-06-18', '2027-01-04', true, true, 'North', NULL, 1.160885, 2, 5, 4, '2026-06-25', false, true, 'kg2ydn8sasb6 hidden doe, jo', 'open', NULL, '', true, NULL, false, NULL);
INSERT INTO public.visit VALUES (4, 'XJM45G2M55D9', 'f0ac15ee21c8cc1eae1d31cbb03cf8242c4f4ec595168eb1575e3b9fe339dd82', '', 'ANSWERED', '2026-06-18', '2027-01-04', true, true, 'North', NULL, 1.140168, 2, 3, 2, '2026-09-16', false, true, 'xjm45g2m55d9 answered doe, jo', 'open', NULL, '', true, NULL, false, NULL);
INSERT INTO public.visit VALUES (5, '54H2DX2REG23', '436492898e27bc5f1f343856b99339eb175427dd797f894b64f014683679efff', '', 'BOOKED', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 1.146794, 3, 4, 3, '2027-01-18', false, true, '54h2dx2reg23 booked doe, jo', 'booked', '2027-01-09', 'By letter', false, NULL, true, NULL);
INSERT INTO public.visit VALUES (2, 'RZH2M5593V9Q', '60874ceb74a8742415e73f8144fe179d99d03bc73cf4b265b6bd2425a288d651', '', 'WRONG', '2027-01-04', '2027-01-04', false, false, '', NULL, 1.125609, 2, NULL, NULL, NULL, false, false, 'rzh2m5593v9q wrong doe, jo', '', NULL, '', false, NULL, false, NULL);
INSERT INTO public.visit VALUES (11, 'SEHF46JMNPBM', '1a1fcba85c6346cf24c89d253d97821ace0365d055b59f4d990ffa70716f2f85', '', 'ANSWERED', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 0.398822, 1, 0, 0, '2028-01-04', false, false, 'sehf46jmnpbm answered doe, jo', '', NULL, '', false, NULL, false, NULL);
INSERT INTO public.visit VALUES (9, '6EYVVFSBREAG', 'bbb6234bac0919595b0af7fd73053cd09019eb510c9c1d9bef9d5423cf1fb15c', '', 'RIGHT', '2027-01-04', '2027-01-04', false, false, '', NULL, 2.013246, 1, 2, NULL, '2027-02-01', true, false, '6eyvvfsbreag right ', 'open', NULL, '', false, NULL, false, NULL);
INSERT INTO public.visit VALUES (10, '8DP938GD5HB2', 'f158bfdf967de849a9669c8074ff242e0ec9c98cb6169d7b6fc5ec66c35ab82c', '', 'HIDDEN', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 0.394019, 1, 2, NULL, '2027-02-01', true, false, '8dp938gd5hb2 hidden doe, jo', 'open', NULL, '', false, NULL, false, NULL);
INSERT INTO public.visit VALUES (14, '8VT5NP68RKKN', '089f81dc09ab6bd1b868947dba84b97fe64c16a550129989749f7e86a3167276', '', 'WAITING', '2027-01-04', '2027-01-04', false, false, 'North', NULL, 0.296457, 1, 3, 2, '2027-04-04', false, false, '8vt5np68rkkn waiting doe, jo', 'open', NULL, '', false, NULL, false, NULL);
SELECT pg_catalog.setval('public.archive_id_seq', 1, true);
SELECT pg_catalog.setval('public.audit_id_seq', 22, true);
SELECT pg_catalog.setval('public.decision_id_seq', 19, true);
SELECT pg_catalog.setval('public.file_id_seq', 24, true);
SELECT pg_catalog.setval('public.login_attempt_id_seq', 1, false);
SELECT pg_catalog.setval('public.outbox_id_seq', 8, true);
SELECT pg_catalog.setval('public.result_id_seq', 22, true);
SELECT pg_catalog.setval('public.signoff_id_seq', 4, true);
SELECT pg_catalog.setval('public.visit_id_seq', 14, true);
ALTER TABLE ONLY public.account
    ADD CONSTRAINT account_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_name_key UNIQUE (name);
ALTER TABLE ONLY public.archive
    ADD CONSTRAINT archive_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.decision
    ADD CONSTRAINT decision_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.fact
    ADD CONSTRAINT fact_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT file_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.login_attempt
    ADD CONSTRAINT login_attempt_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.login
    ADD CONSTRAINT login_pkey PRIMARY KEY (token_hash);
ALTER TABLE ONLY public.nightly
    ADD CONSTRAINT nightly_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.decision
    ADD CONSTRAINT one_decision_for_each_version UNIQUE (visit_id, version);
ALTER TABLE ONLY public.result
    ADD CONSTRAINT one_result_for_each_model UNIQUE (digest, model);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox_visit
    ADD CONSTRAINT outbox_visit_pkey PRIMARY KEY (outbox_id, visit_id);
ALTER TABLE ONLY public.photograph
    ADD CONSTRAINT photograph_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.result
    ADD CONSTRAINT result_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.service
    ADD CONSTRAINT service_pkey PRIMARY KEY (holder);
ALTER TABLE ONLY public.signoff
    ADD CONSTRAINT signoff_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tombstone
    ADD CONSTRAINT tombstone_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.visit
    ADD CONSTRAINT visit_key_key UNIQUE (key);
ALTER TABLE ONLY public.visit
    ADD CONSTRAINT visit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.visit
    ADD CONSTRAINT visit_reference_key UNIQUE (reference);
CREATE INDEX audit_by_visit ON public.audit USING btree (reference);
CREATE UNIQUE INDEX file_at_path ON public.file USING btree (key) WHERE (replaced_at IS NULL);
CREATE INDEX file_by_digest ON public.file USING btree (digest, outcome);
CREATE INDEX file_by_outcome ON public.file USING btree (outcome, replaced_at, archive_id);
CREATE INDEX file_by_patient ON public.file USING btree (patient_id, issuer, birth_date);
CREATE INDEX file_by_result ON public.file USING btree (result_id);
CREATE INDEX file_by_visit ON public.file USING btree (visit_id);
CREATE INDEX file_missing ON public.file USING btree (archive_id) WHERE (missing_since IS NOT NULL);
CREATE INDEX file_queued ON public.file USING btree (rank, id) WHERE (due_at IS NOT NULL);
CREATE INDEX file_replaced ON public.file USING btree (key) WHERE (replaced_at IS NOT NULL);
CREATE INDEX file_tried ON public.file USING btree (due_at) WHERE (attempts > 0);
CREATE INDEX file_unplaced ON public.file USING btree (archive_id, id) WHERE (unplaced_since IS NOT NULL);
CREATE INDEX ix_outbox_visit_visit_id ON public.outbox_visit USING btree (visit_id);
CREATE INDEX ix_signoff_visit_id ON public.signoff USING btree (visit_id);
CREATE INDEX login_attempt_by_name ON public.login_attempt USING btree (name_hash);
CREATE INDEX outbox_by_state ON public.outbox USING btree (state);
CREATE INDEX result_by_time ON public.result USING btree (created_at);
CREATE INDEX visit_by_day_found ON public.visit USING btree (found_on);
CREATE INDEX visit_by_patient ON public.visit USING btree (patient_id, issuer);
CREATE INDEX visit_by_urgency ON public.visit USING btree (urgency DESC, superseded, held, due_on, id, state, clinic, needs_review, signed);
CREATE INDEX visit_rescreened ON public.visit USING btree (rescreened_from) WHERE (rescreened_from IS NOT NULL);
CREATE INDEX visit_stale ON public.visit USING btree (stale_since) WHERE (stale_since IS NOT NULL);
CREATE INDEX visit_to_mail ON public.visit USING btree (mail_due_at) WHERE (mail_due_at IS NOT NULL);
CREATE INDEX visit_undigested ON public.visit USING btree (digested, held, clinic);
CREATE TRIGGER audit_refuses BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit FOR EACH STATEMENT EXECUTE FUNCTION public.audit_refuses();
ALTER TABLE ONLY public.decision
    ADD CONSTRAINT decision_visit_id_fkey FOREIGN KEY (visit_id) REFERENCES public.visit(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT file_archive_id_fkey FOREIGN KEY (archive_id) REFERENCES public.archive(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT file_digest_fkey FOREIGN KEY (digest) REFERENCES public.photograph(digest);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT file_result_id_fkey FOREIGN KEY (result_id) REFERENCES public.result(id);
ALTER TABLE ONLY public.file
    ADD CONSTRAINT file_visit_id_fkey FOREIGN KEY (visit_id) REFERENCES public.visit(id);
ALTER TABLE ONLY public.login
    ADD CONSTRAINT login_account_fkey FOREIGN KEY (account) REFERENCES public.account(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.outbox_visit
    ADD CONSTRAINT outbox_visit_outbox_id_fkey FOREIGN KEY (outbox_id) REFERENCES public.outbox(id);
ALTER TABLE ONLY public.outbox_visit
    ADD CONSTRAINT outbox_visit_visit_id_fkey FOREIGN KEY (visit_id) REFERENCES public.visit(id);
ALTER TABLE ONLY public.result
    ADD CONSTRAINT result_digest_fkey FOREIGN KEY (digest) REFERENCES public.photograph(digest);
ALTER TABLE ONLY public.signoff
    ADD CONSTRAINT signoff_visit_id_fkey FOREIGN KEY (visit_id) REFERENCES public.visit(id);
