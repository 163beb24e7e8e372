BEGIN TRANSACTION;
CREATE TABLE backgrounds (
	camera_id TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	jpeg BLOB NOT NULL, 
	CONSTRAINT pk_backgrounds PRIMARY KEY (camera_id), 
	CONSTRAINT fk_backgrounds_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id)
);
CREATE TABLE boxes (
	tracklet_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	clip_id INTEGER NOT NULL, 
	frame INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	x DOUBLE NOT NULL, 
	y DOUBLE NOT NULL, 
	width DOUBLE NOT NULL, 
	height DOUBLE NOT NULL, 
	confidence DOUBLE NOT NULL, 
	CONSTRAINT pk_boxes PRIMARY KEY (tracklet_id, position), 
	CONSTRAINT fk_boxes_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
INSERT INTO "boxes" VALUES(1,0,1,1,0.0,0.0,0.0,40.0,30.0,0.9);
INSERT INTO "boxes" VALUES(1,1,1,1,5.0,0.0,0.0,40.0,30.0,0.9);
INSERT INTO "boxes" VALUES(2,0,3,1,0.0,0.0,0.0,40.0,30.0,0.9);
INSERT INTO "boxes" VALUES(2,1,3,1,5.0,0.0,0.0,40.0,30.0,0.9);
CREATE TABLE cameras (
	id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	latitude DOUBLE, 
	longitude DOUBLE, 
	clock_offset DOUBLE NOT NULL, region JSON, first_id TEXT, 
	CONSTRAINT pk_cameras PRIMARY KEY (id)
);
INSERT INTO "cameras" VALUES('west','a.mp4',51.5,-0.1,0.0,NULL,NULL);
INSERT INTO "cameras" VALUES('mid','a.mp4',51.5,-0.097,0.0,NULL,NULL);
INSERT INTO "cameras" VALUES('east','a.mp4',51.503,-0.097,0.0,NULL,NULL);
CREATE TABLE candidates (
	tracklet_id INTEGER NOT NULL, 
	predecessor_id INTEGER NOT NULL, 
	probability DOUBLE NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	evidence JSON NOT NULL, 
	CONSTRAINT pk_candidates PRIMARY KEY (tracklet_id), 
	CONSTRAINT fk_candidates_predecessor_id FOREIGN KEY(predecessor_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT fk_candidates_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
INSERT INTO "candidates" VALUES(2,1,0.9,1,'{"appearance": 3.5, "route": 1.25, "direction": -0.5}');
CREATE TABLE class_corrections (
	tracklet_id INTEGER NOT NULL, 
	vehicle_class TEXT NOT NULL, 
	made_at DATETIME NOT NULL, 
	CONSTRAINT pk_class_corrections PRIMARY KEY (tracklet_id), 
	CONSTRAINT fk_class_corrections_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE clips (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	camera_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	name TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	start_origin TEXT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	erased_seconds DOUBLE DEFAULT '0' NOT NULL, 
	frames INTEGER NOT NULL, 
	finished BOOLEAN NOT NULL, 
	damaged_packets INTEGER NOT NULL, 
	dropped_frames INTEGER NOT NULL, 
	problem TEXT, declared_seconds DOUBLE, opening TEXT, first_picture TEXT, last_picture TEXT, settings TEXT, has_erasures BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT fk_clips_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id), 
	CONSTRAINT uq_clips_camera_id_key UNIQUE (camera_id, "key")
);
INSERT INTO "clips" VALUES(1,'west','1772438400.0','a.mp4','2026-03-02 08:00:00.000000','settings',3600.0,0.0,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "clips" VALUES(2,'mid','1772438400.0','a.mp4','2026-03-02 08:00:00.000000','settings',3600.0,0.0,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0);
INSERT INTO "clips" VALUES(3,'east','1772438400.0','a.mp4','2026-03-02 08:00:00.000000','settings',3600.0,0.0,1,1,0,0,NULL,NULL,NULL,NULL,NULL,NULL,0);
CREATE TABLE clock_errors (
	camera_id TEXT NOT NULL, 
	clock_offset DOUBLE NOT NULL, 
	shown_by TEXT NOT NULL, 
	witnesses JSON NOT NULL, 
	CONSTRAINT pk_clock_errors PRIMARY KEY (camera_id), 
	CONSTRAINT fk_clock_errors_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id)
);
CREATE TABLE corrections (
	tracklet_id INTEGER NOT NULL, 
	other_id INTEGER NOT NULL, 
	same BOOLEAN NOT NULL, 
	made_at DATETIME NOT NULL, 
	CONSTRAINT pk_corrections PRIMARY KEY (tracklet_id, other_id), 
	CONSTRAINT fk_corrections_other_id FOREIGN KEY(other_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT fk_corrections_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE crops (
	tracklet_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	quality DOUBLE NOT NULL, 
	jpeg BLOB NOT NULL, 
	CONSTRAINT pk_crops PRIMARY KEY (tracklet_id, position), 
	CONSTRAINT fk_crops_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
INSERT INTO "crops" VALUES(1,0,0.0,50.0,X'6A706567');
INSERT INTO "crops" VALUES(2,0,0.0,50.0,X'6A706567');
CREATE TABLE crosscam_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT crosscam_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "crosscam_version" VALUES('0009');
CREATE TABLE crossing_events (
	event_id INTEGER NOT NULL, 
	tracklet_id INTEGER NOT NULL, 
	line TEXT NOT NULL, 
	direction TEXT NOT NULL, 
	seconds DOUBLE NOT NULL, 
	CONSTRAINT pk_crossing_events PRIMARY KEY (event_id), 
	CONSTRAINT fk_crossing_events_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE crossings (
	tracklet_id INTEGER NOT NULL, 
	line_id INTEGER NOT NULL, 
	seconds DOUBLE NOT NULL, 
	direction TEXT NOT NULL, position DOUBLE DEFAULT '0' NOT NULL, breadth DOUBLE DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_crossings PRIMARY KEY (tracklet_id, line_id, seconds, direction), 
	CONSTRAINT fk_crossings_line_id FOREIGN KEY(line_id) REFERENCES lines (id) ON DELETE CASCADE, 
	CONSTRAINT fk_crossings_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
)
 WITHOUT ROWID

;
CREATE TABLE cursors (
	camera_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	state BLOB NOT NULL, 
	CONSTRAINT pk_cursors PRIMARY KEY (camera_id, "key"), 
	CONSTRAINT fk_cursors_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id)
);
CREATE TABLE embeddings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	tracklet_id INTEGER NOT NULL, 
	model TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	CONSTRAINT fk_embeddings_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT uq_embeddings_tracklet_id UNIQUE (tracklet_id)
);
INSERT INTO "embeddings" VALUES(1,1,'model-a',X'F83145B29A3BFB30');
INSERT INTO "embeddings" VALUES(2,2,'model-a',X'F83145B29A3BFB30');
CREATE TABLE erased (
	"key" TEXT NOT NULL, clip_id INTEGER, 
	CONSTRAINT pk_erased PRIMARY KEY ("key")
)
 WITHOUT ROWID

;
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	vehicle_id INTEGER, 
	tracklet_id INTEGER, 
	other_id INTEGER
);
INSERT INTO "events" VALUES(1,'sighting','2027-01-02 14:38:08.172843',1,1,NULL);
INSERT INTO "events" VALUES(2,'sighting','2027-01-02 14:38:08.178436',2,2,NULL);
INSERT INTO "events" VALUES(3,'match','2027-01-02 14:38:08.192786',1,2,1);
INSERT INTO "events" VALUES(4,'merge','2027-01-02 14:38:08.194261',1,NULL,2);
CREATE TABLE fusions (
	tracklet_id INTEGER NOT NULL, 
	other_id INTEGER NOT NULL, 
	probability DOUBLE NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	evidence JSON NOT NULL, 
	CONSTRAINT pk_fusions PRIMARY KEY (tracklet_id, other_id), 
	CONSTRAINT fk_fusions_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT fk_fusions_other_id FOREIGN KEY(other_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE health (
	camera_id TEXT NOT NULL, 
	updated_at DATETIME NOT NULL, 
	state TEXT NOT NULL, 
	fps DOUBLE, 
	lag_seconds DOUBLE, 
	dropped_frames INTEGER NOT NULL, 
	outages INTEGER NOT NULL, 
	last_seen DATETIME, 
	problem TEXT, 
	CONSTRAINT pk_health PRIMARY KEY (camera_id), 
	CONSTRAINT fk_health_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id)
);
CREATE TABLE lines (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	camera_id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	x1 DOUBLE NOT NULL, 
	y1 DOUBLE NOT NULL, 
	x2 DOUBLE NOT NULL, 
	y2 DOUBLE NOT NULL, 
	CONSTRAINT fk_lines_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id), 
	CONSTRAINT uq_lines_camera_id_name UNIQUE (camera_id, name)
);
CREATE TABLE links (
	from_camera TEXT NOT NULL, 
	to_camera TEXT NOT NULL, 
	min_seconds DOUBLE NOT NULL, 
	max_seconds DOUBLE NOT NULL, 
	CONSTRAINT pk_links PRIMARY KEY (from_camera, to_camera), 
	CONSTRAINT fk_links_from_camera FOREIGN KEY(from_camera) REFERENCES cameras (id), 
	CONSTRAINT fk_links_to_camera FOREIGN KEY(to_camera) REFERENCES cameras (id)
);
CREATE TABLE matches (
	tracklet_id INTEGER NOT NULL, 
	predecessor_id INTEGER NOT NULL, 
	travel_seconds DOUBLE NOT NULL, 
	probability DOUBLE NOT NULL, 
	evidence JSON NOT NULL, 
	corrected BOOLEAN NOT NULL, 
	CONSTRAINT pk_matches PRIMARY KEY (tracklet_id), 
	CONSTRAINT fk_matches_predecessor_id FOREIGN KEY(predecessor_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT fk_matches_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT uq_matches_predecessor_id UNIQUE (predecessor_id)
);
INSERT INTO "matches" VALUES(2,1,15.0,0.9,'{"appearance": 3.5, "route": 1.25, "direction": -0.5}',0);
CREATE TABLE outages (
	camera_id TEXT NOT NULL, 
	started_at DATETIME NOT NULL, 
	ended_at DATETIME, 
	kind TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	CONSTRAINT pk_outages PRIMARY KEY (camera_id, started_at), 
	CONSTRAINT fk_outages_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id)
);
CREATE TABLE overlaps (
	camera_id TEXT NOT NULL, 
	other_camera_id TEXT NOT NULL, 
	offset_seconds DOUBLE NOT NULL, 
	vehicles INTEGER NOT NULL, 
	learned_at DATETIME NOT NULL, 
	mapping JSON NOT NULL, 
	CONSTRAINT pk_overlaps PRIMARY KEY (camera_id, other_camera_id), 
	CONSTRAINT fk_overlaps_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id), 
	CONSTRAINT fk_overlaps_other_camera_id FOREIGN KEY(other_camera_id) REFERENCES cameras (id)
);
CREATE TABLE overruled (
	tracklet_id INTEGER NOT NULL, 
	predecessor_id INTEGER NOT NULL, 
	probability DOUBLE NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	evidence JSON NOT NULL, 
	CONSTRAINT pk_overruled PRIMARY KEY (tracklet_id, predecessor_id), 
	CONSTRAINT fk_overruled_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE, 
	CONSTRAINT fk_overruled_predecessor_id FOREIGN KEY(predecessor_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	version TEXT NOT NULL, 
	detector TEXT NOT NULL, 
	detector_source TEXT, 
	detector_precision TEXT NOT NULL, 
	classes JSON NOT NULL, 
	reid TEXT NOT NULL, 
	reid_source TEXT, 
	reid_preprocessing JSON, 
	reid_fingerprint TEXT NOT NULL, 
	reid_precision TEXT NOT NULL, 
	backend TEXT NOT NULL, 
	min_probability DOUBLE NOT NULL, 
	timezone TEXT, 
	spool TEXT, 
	report JSON
);
INSERT INTO "runs" VALUES(1,'2027-01-02 14:38:07.598597',NULL,'0.1.0','none',NULL,'none','["bus", "car", "truck"]','none',NULL,NULL,'model-a','none','none',0.5,NULL,NULL,NULL);
CREATE TABLE tracklets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	sequence INTEGER NOT NULL, 
	run_id INTEGER NOT NULL, 
	camera_id TEXT NOT NULL, 
	clip_id INTEGER NOT NULL, 
	vehicle_id INTEGER, 
	entered_at DATETIME NOT NULL, 
	left_at DATETIME NOT NULL, 
	reported_at DATETIME NOT NULL, 
	final BOOLEAN NOT NULL, 
	settled BOOLEAN NOT NULL, 
	vehicle_class TEXT NOT NULL, 
	colour TEXT, 
	direction TEXT, 
	quality DOUBLE NOT NULL, 
	poses BLOB NOT NULL, 
	CONSTRAINT fk_tracklets_camera_id FOREIGN KEY(camera_id) REFERENCES cameras (id), 
	CONSTRAINT fk_tracklets_clip_id FOREIGN KEY(clip_id) REFERENCES clips (id), 
	CONSTRAINT fk_tracklets_run_id FOREIGN KEY(run_id) REFERENCES runs (id), 
	CONSTRAINT fk_tracklets_vehicle_id FOREIGN KEY(vehicle_id) REFERENCES vehicles (id) DEFERRABLE INITIALLY DEFERRED, 
	CONSTRAINT uq_tracklets_key UNIQUE ("key")
);
INSERT INTO "tracklets" VALUES(1,'1-1',1,1,'west',1,1,'2026-03-02 08:00:00.000000','2026-03-02 08:00:05.000000','2026-03-02 08:00:05.000000',1,0,'car','red','right',50.0,X'0000003F0000003FCDCCCC3DCDCCCC3D00000000000000000000003F0000003FCDCCCC3DCDCCCC3D0000000000000000');
INSERT INTO "tracklets" VALUES(2,'1-2',1,1,'east',3,1,'2026-03-02 08:00:20.000000','2026-03-02 08:00:25.000000','2026-03-02 08:00:25.000000',1,1,'car','red','right',50.0,X'0000003F0000003FCDCCCC3DCDCCCC3D00000000000000000000003F0000003FCDCCCC3DCDCCCC3D0000000000000000');
CREATE TABLE unannounced (
	tracklet_id INTEGER NOT NULL, 
	CONSTRAINT pk_unannounced PRIMARY KEY (tracklet_id), 
	CONSTRAINT fk_unannounced_tracklet_id FOREIGN KEY(tracklet_id) REFERENCES tracklets (id) ON DELETE CASCADE
);
CREATE TABLE vehicles (
	id INTEGER NOT NULL, 
	vehicle_class TEXT NOT NULL, 
	colour TEXT, 
	first_seen DATETIME NOT NULL, 
	last_seen DATETIME NOT NULL, 
	first_camera TEXT NOT NULL, 
	last_camera TEXT NOT NULL, 
	tracklets INTEGER NOT NULL, 
	cameras INTEGER NOT NULL, 
	camera_mask BIGINT NOT NULL, 
	CONSTRAINT pk_vehicles PRIMARY KEY (id), 
	CONSTRAINT fk_vehicles_first_camera FOREIGN KEY(first_camera) REFERENCES cameras (id), 
	CONSTRAINT fk_vehicles_last_camera FOREIGN KEY(last_camera) REFERENCES cameras (id)
);
INSERT INTO "vehicles" VALUES(1,'car','red','2026-03-02 08:00:00.000000','2026-03-02 08:00:25.000000','west','east',2,2,70368752566272);
CREATE TABLE webhook (
	event_id INTEGER NOT NULL, 
	CONSTRAINT pk_webhook PRIMARY KEY (event_id)
);
CREATE INDEX ix_clips_camera_id_started_at ON clips (camera_id, started_at);
CREATE INDEX ix_vehicles_last_seen ON vehicles (last_seen);
CREATE INDEX ix_vehicles_listing ON vehicles (first_seen, id, last_seen, vehicle_class, colour, cameras, camera_mask);
CREATE INDEX ix_tracklets_camera_id_entered_at ON tracklets (camera_id, entered_at);
CREATE INDEX ix_tracklets_clip_id ON tracklets (clip_id);
CREATE INDEX ix_tracklets_entered_at ON tracklets (entered_at);
CREATE INDEX ix_tracklets_journey ON tracklets (vehicle_id, entered_at, camera_id, left_at, direction);
CREATE INDEX ix_tracklets_open ON tracklets (camera_id) WHERE final = 0;
CREATE INDEX ix_tracklets_reported_at ON tracklets (reported_at);
CREATE INDEX ix_tracklets_unsettled ON tracklets (id) WHERE settled = 0;
CREATE INDEX ix_candidates_predecessor_id ON candidates (predecessor_id);
CREATE INDEX ix_corrections_other_id ON corrections (other_id);
CREATE INDEX ix_embeddings_model ON embeddings (model);
CREATE VIEW trajectories AS
SELECT t.vehicle_id, t.camera_id, t.entered_at, t.left_at, round((julianday(t.left_at) - julianday(t.entered_at)) * 86400, 3) AS dwell_seconds,
       previous.camera_id AS previous_camera_id, m.travel_seconds, m.probability,
       t.vehicle_class, t.colour, t.direction, NOT t.final AS in_view, t.settled, t.id AS tracklet_id
FROM tracklets AS t
LEFT JOIN matches AS m ON m.tracklet_id = t.id
LEFT JOIN tracklets AS previous ON previous.id = m.predecessor_id;
CREATE INDEX ix_crossing_events_tracklet_id ON crossing_events (tracklet_id);
CREATE INDEX ix_crossings_line_id_tracklet_id ON crossings (line_id, tracklet_id);
CREATE INDEX ix_erased_clip_id ON erased (clip_id);
CREATE INDEX ix_fusions_other_id ON fusions (other_id);
CREATE INDEX ix_overruled_predecessor_id ON overruled (predecessor_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
INSERT INTO "sqlite_sequence" VALUES('clips',3);
INSERT INTO "sqlite_sequence" VALUES('tracklets',2);
INSERT INTO "sqlite_sequence" VALUES('embeddings',2);
INSERT INTO "sqlite_sequence" VALUES('events',4);
COMMIT;
