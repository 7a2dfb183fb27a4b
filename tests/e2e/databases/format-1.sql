-- A database of format 1, as the sqlite3 shell dumps it. Every later release must read it, so it is
-- never edited. Its token is "lw_test".
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE projects (
  id INTEGER PRIMARY KEY,
  name TEXT NOT NULL UNIQUE,       -- See `ScratchProject` for the names that users cannot give.
  main_branch TEXT NOT NULL DEFAULT 'main',
  main_head TEXT NOT NULL DEFAULT '',
  bytes INTEGER NOT NULL DEFAULT 0 -- About what its rows take.
);
INSERT INTO projects VALUES(1,'demo','main','1cf025e838136867fc232e1a2471824e4e315424',5595);
CREATE TABLE commits (
  project_id INTEGER NOT NULL REFERENCES projects,
  id TEXT NOT NULL,
  parents TEXT NOT NULL,           -- With spaces between them.
  subject TEXT NOT NULL,
  PRIMARY KEY (project_id, id)
) WITHOUT ROWID;
INSERT INTO commits VALUES(1,'1cf025e838136867fc232e1a2471824e4e315424','24c259e94ab37acb7ede9683fcba1ffa0d2f5dd1','Restore noalias');
INSERT INTO commits VALUES(1,'24c259e94ab37acb7ede9683fcba1ffa0d2f5dd1','b334f1b11d0c36628065fcad6ff16f330b768177','Drop noalias');
INSERT INTO commits VALUES(1,'b334f1b11d0c36628065fcad6ff16f330b768177','','Add rows');
CREATE TABLE sources (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  digest TEXT NOT NULL,
  size INTEGER NOT NULL,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  content BLOB NOT NULL,           -- zstd
  UNIQUE (project_id, digest)
);
INSERT INTO sources VALUES(1,1,'2a24a5819a602527adc491dee45bcc1d9666ed92187928d55f428192925c1b6b',670,1799067424,X'28b52ffd649e01cd0a0076574220308bc40dc321148b5f31de343cd788aaf2303030c635ce16190e1d22320a07c23b003b0037007fa936993db14028caf65c4a79d70df120ec0e9e143fbeca9c3228385a92565e995ad0840890af915606a495010c256925c0cf759b72fdd6c4650747508df6730561871076e5ab8cdc3bc68f094444919462692b06c71085623d760f7613fd5c596ef9d1a0c13553747882950f10a89b7ee966411995bcaffc28b0b851a5f17eae2f19e5c782b3446ddea09692f7e7a8fca80608d45db766ba74b535f9396ae5c7849b8e282b47b84978b91108f88049f1e3adee4703659c501927b350acd7f1b690fab93a5ee5c794f2e71d51c6eda18efb21c7faf9a3fcd8bc8f95e5961bfe79071d00af02accb5ca5034577f0d8ca365023c0d67b7660db5096831f865b98316b16dd20943b32c2960ec0c70d78cd804f05af331159cb0041938eea25325a21420c91b80f64a6105c5f0e5b990143da4c04');
INSERT INTO sources VALUES(2,1,'6b736768ce3f3c4fe2ae43005dc5fc1af9faea3973f52b213d832b0fffda05aa',654,1799067424,X'28b52ffd648e01b50a00f6964120308bc40dc321148b5f311a5abe7689aaf2303030c635ce16190e1d22320a07c23a003b0036006661199527168845d99e53cdbb6e88076177704dfcb85ae69641c1d1125df96569611511205f435706e8ca0086125d09f0f3552db97e6fe2b203e546e008a9d17e9e20ec10c2ae5c2d23d51de3c70422a2d0a458db89c13144a1580fa50e944af4f365a9ca8f060daed9a2c313ac7c8020ddf4d3076f56affc28b0b849a5f17ebe2f19e5c782b324a9bc414d93d5cf51f9310d10a4bb6ecd76addadee4e7a8951f136e3ab2ac1ce126e101f8809af8f15ef7a3c132565cc66a1689b572bc2d947ebe8e57f951357fde9165dc1eebb81f72ac9f3fca8fcdeaf1b254e5867f021d00af02accb5ca5034577f0d8ca365023c0d67b7660db5096831f865b98316b16dd20943b32c2960ec0c70d78cd804f05af3311511b0039431d5549645c21a21922211ec44ce150d777eb4d3314ca37d8');
INSERT INTO sources VALUES(3,1,'92f57438f60debd9c388085d56774ae2901009105d3b919914aca3a0418d4bd8',670,1799067425,X'28b52ffd649e01cd0a0076574220308bc40dc321148b5f31de343cd788aaf2303030c635ce16190e1d22320a07c23b003b0037007fa936993db14028caf65c4a79d70df120ec0e9e143fbeca9c3228385a92565e995ad0840890af915606a495010c256925c0cf759b72fdd6c4650747508df6730561871076e5ab8cdc3bc68f094444919462692b06c71085623d760f7613fd5c596ef9d1a0c13553747882950f10a89b7ee966411995bcaffcb858dca8d2783fd7978cf263c159a2366f504bc9fb73547e540304eaae5b335dbada9afc1cb5f263c24d47949523dc24bcdc0804f88049f1e3adee4703659c501927b350acd7f1b690fab93a5ee5c794f2e71d51c6eda18efb21c7faf9a3fcd8bc8f95e5961bfe79071d00af02accb5ca5034577f0d8ca365023c0d67b7660db5096831f865b98316b16dd20943b32c2960ec0c70d78cd804f05af331159cb0041938eea25325a21420c91b80f64a6105c5f0e5b9901178a9ecd');
CREATE TABLE units (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  name TEXT NOT NULL,
  options BLOB NOT NULL,           -- Options
  UNIQUE (project_id, name, options)
);
INSERT INTO units VALUES(1,1,'ir/rows.ll',X'0a0667667839303062076c6c766d2d3232');
CREATE TABLE configurations (
  id INTEGER PRIMARY KEY,
  project_id INTEGER NOT NULL REFERENCES projects,
  label TEXT NOT NULL,
  gpu TEXT NOT NULL,               -- Empty for a module that failed before its GPU was known.
  toolchain TEXT NOT NULL,
  global_isel INTEGER NOT NULL,
  UNIQUE (project_id, label)
);
INSERT INTO configurations VALUES(1,1,'gfx900 llvm-22','gfx900','llvm-22',0);
CREATE TABLE function_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  bytes INTEGER NOT NULL,
  error TEXT,
  findings TEXT NOT NULL,          -- The distinct rules, each between spaces.
  isa_hash INTEGER NOT NULL,
  loads_hash INTEGER NOT NULL, "sgprs" INTEGER, "vgprs" INTEGER, "agprs" INTEGER, "scratch_bytes" INTEGER, "spilled_sgprs" INTEGER, "spilled_vgprs" INTEGER, "spilled_agprs" INTEGER, "lds_bytes" INTEGER, "occupancy" INTEGER, "lds_bytes_with_dynamic" INTEGER, "occupancy_with_dynamic_lds" INTEGER, "code_bytes" INTEGER, "instructions" INTEGER, "scalar_alu_instructions" INTEGER, "vector_alu_instructions" INTEGER, "scalar_memory_instructions" INTEGER, "vector_memory_instructions" INTEGER, "lds_instructions" INTEGER, "matrix_instructions" INTEGER, "branch_instructions" INTEGER, "wait_instructions" INTEGER, "values" INTEGER, "divergent_values" INTEGER, "branches" INTEGER, "divergent_branches" INTEGER, "divergent_barriers" INTEGER, "divergent_scalar_operands" INTEGER, "temporally_divergent_values" INTEGER, "unsafe_uniform_values" INTEGER, "missed_uniform_values" INTEGER, "waterfall_loops" INTEGER, "scalar_loads" INTEGER, "vector_loads" INTEGER, "uniform_loads_not_scalar" INTEGER, "lane_mask_merges" INTEGER, "lane_mask_instructions" INTEGER, "selector_fallbacks" INTEGER,
  UNIQUE (project_id, key)
);
INSERT INTO function_results VALUES(1,1,X'303065613130396335383037323036653930303531333163376136333234396165653734643830620e708925d6c1d875dc41c9d35f9645245fa67a9bc7bf4d98b24ca190e11179c9',1799067424,1614,NULL,'  ',4144798039195797019,-4227678059763665589,14,5,NULL,0,0,0,NULL,0,10,NULL,NULL,120,24,9,7,3,1,0,0,2,2,13,4,1,0,0,0,0,0,0,0,1,0,0,0,0,NULL);
INSERT INTO function_results VALUES(2,1,X'30306561313039633538303732303665393030353133316337613633323439616565373464383062807ba8246c4f6cd6997df2c45419f90668d688587a99fa50461959abba871224',1799067424,1815,NULL,' uniform-load-not-scalar ',-7830608603886165411,-8222166640822533669,14,6,NULL,0,0,0,NULL,0,10,NULL,NULL,124,25,9,8,2,2,0,0,2,2,13,4,1,0,0,0,0,0,0,0,0,1,1,0,0,NULL);
CREATE TABLE function_summaries (
  id INTEGER PRIMARY KEY REFERENCES function_results ON DELETE CASCADE,
  opcodes TEXT NOT NULL,           -- The distinct mnemonics, each between spaces.
  summary BLOB NOT NULL            -- FunctionResult
);
INSERT INTO function_summaries VALUES(1,' global_store_dword s_add_i32 s_add_u32 s_addc_u32 s_addk_i32 s_ashr_i32 s_cbranch_scc1 s_cmp_lt_u32 s_endpgm s_load_dword s_load_dwordx4 s_lshl_b64 s_mov_b32 s_waitcnt v_add_co_u32_e32 v_addc_co_u32_e32 v_ashrrev_i32_e32 v_lshlrev_b64 v_mov_b32_e32 v_mul_lo_u32 v_or_b32_e32 ',X'0a04726f77733a55080e10052000280030004000480a6078681870097807800103880101900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800201880200900200980200a0020058016a280a240a05256c616e6510011a196c6c766d2e616d6467636e2e776f726b6974656d2e69642e78100472080801100d1804200172080802101318052001720c0803102d180d200130023802c0028008');
INSERT INTO function_summaries VALUES(2,' global_load_dword global_store_dword s_add_i32 s_add_u32 s_addc_u32 s_addk_i32 s_ashr_i32 s_cbranch_scc1 s_cmp_lt_u32 s_endpgm s_load_dword s_load_dwordx4 s_lshl_b64 s_mov_b32 s_waitcnt v_add_co_u32_e32 v_addc_co_u32_e32 v_ashrrev_i32_e32 v_lshlrev_b64 v_mov_b32_e32 v_mul_lo_u32 v_or_b32_e32 ',X'0a04726f77733a55080e10062000280030004000480a607c681970097808800102880102900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800200880201900201980200a0020058016288010a17756e69666f726d2d6c6f61642d6e6f742d7363616c6172120225631a4d256320697320756e69666f726d2c20627574206e6f742061207363616c6172206c6f61642c2062656361757365207468652073746f726520746f2025706f206d617920636c6f6262657220697428013001421410011a107468652073746f726520746f2025706f48086a280a240a05256c616e6510011a196c6c766d2e616d6467636e2e776f726b6974656d2e69642e78100472080801100d1804200172080802101918052001720c08031033180d200130023802c0028008');
CREATE TABLE function_details (
  id INTEGER PRIMARY KEY REFERENCES function_results ON DELETE CASCADE,
  detail BLOB NOT NULL             -- FunctionResult's bulky fields, zstd
);
INSERT INTO function_details VALUES(1,X'28b52ffd644e061d1c00a6b4a238206ddb1c01b40040520104100490768116d7bed1f6b8b5ffddbdcd6bda204cb49a6cacf821656b6bfab794fbfb79c9cc4696e9c1c60d5402940091009700b0de8a70ded2379e180c959750381e220a069ced740ec584c4864452c93533cdc05723b131232f28b9b25a1f3c92e86b85f1d41720781478404c0bab83b4ccba471275ac7bb40ab92581dcd20568d1d9cc0c6a3eebb5349f563ebe98cf68efe5ec86d89b3edb796964307c66624b8fefebb478661c36a010f0f080f209486246883596121e672c0281a3800302336f7490369d4df7729006391b094f9d00a449448debd4331791b947839c4dbeb5f3ad9d5b5ecc4d2ee600b40bce66c0e32142f97b245137906f6d07699307faa3ceea538f980d2f0ed226a6db0cadf02f6212de7aead13df7680da87b9879e35f24d1e38c653baf59679e99538f98b3889803d024381bcdc52e0085e59a8bdd5fde98d6bdf267f9dff30ab5b053a74e01758f86e16ca60d55b5ba4a8f413f926885ad8655471a4459199b114ec153c229e1d8bd148ea7b513ded4b2e0803a46d35c0c550f040814244dea3f287b24cd2a8bb4894722db786564eab38d9942cdf467d18fa44b95dd0baae83f1bcf9f6542b9a8f49f45a23c95feb421f1d5c84ac25bab8e348c531ec9e5e28ed128adb9d8e9e06470381caeacf302ebdf217a7c49d02a1c0d36578d6357a4a77e00070e080744748fe6b4e66c6857069376561d69d35e191d8ab12b2b5a882f18ccfd9bb2bf896feeaac2cbad9948abe8bfa973adb02b561d690fcaa428258cfa2fc6ec2f8a9594cfb4f1fc59644809b33765b75655637a5154c9b289abd5b5ca222dcafe20e94fa2553631b61a662fc2b7ca22ed91fa93fe83fa6f122ffaefe9bf8b7e24695452467f160694a9d253c52567a8912cc5982208d58c0409d2242d1c2002828c73e70112a86641cb484044216544528651a1ee216b98070c69708057dc65aa884f2b98289de6a020d10d9dc4c9e182a4d7f6a8ef1e15b8c4b331f2b4d01005715d7c9289ec80c5a353e5df04a5347d1b67e648a99a62ea3072e663d5e10156506737e5502e12f2ee06708c2c027b412c79a8ff463e0ddf9129fe0c1c28c15b7b21cfeb437eda69b65922f816cffdb0b376ff1e9b59aa0f957a185a96dde6d363c1fa6a3f5c948f5218d6be891d314ec2fdf0273cf4edbe0277827a33fc6a22eacc5498c5c6f411fc736f35ea4437a5c64e35631ed8fb4459a4421bb3455d358f575444ca0022');
INSERT INTO function_details VALUES(2,X'28b52ffd649e067d1d005636a93b306bdb1cc0c04017ac3007190d0505051845436bd7687bccdaffeedef6ff503d154fbb542bbdbaaabe19fb7359d3298d701f71b9e30d42b0513cde990095009d0090d6f174a685f55684f396bef1cc64a8fc04032242aa68c0d94ef7605c587c4c249d5c33530f7c39131b35f282932bab15c2a589be56184f9d4105840222312dac2ed232eb2e4df4b10ed22ee49605724b17a0c5a73333c8f9acd7e27c5af9f8663ea3bd97b31b626ffa6ce7b5d16078cdc4961edfd769f1f438748021200242e51791c58c106b2c253cced844050405844466dee8226d3e9d36d7cdb12bd2534780efe5222d7a3a129e7a8148b3889bebd433379139488b9e4ebeb5f3ad9d5b5ecc715ccc0168199ece004884a4f27769a27e20dfda2ed238a0e88f3aab4f7d6236c4b848bba0dc6a68857f1193f0d6538fee39487340ddcbcc1bffa4891e672cdb79cd3af3d49c7ac4dc46c41c8046e1e9702e7601302ee75cecfef2c7b4ee96bfcbffa05ba8859d3a750ba80b9b4a4ae9ef9251a1589aa281a9aad5757a197d69a215b61a562d691165656c4e78054f09278563f75a389ed65678530bc303ea1d8d7371544111225898b4a9ffa40bc822db787968eab38d99420ea5df5176699a552669d0df465f9a305576af48a30f7d407f178e4a034bff5da60a64e9533e24be1c5949786bd592d6f10a34c160dc3b5aa539173f1f9e0d108f872bebc4c0faf7881e6314348d8743120620240860647a3c31985be335c0eb1773bff99f564e5011410191789a84a743bb3498b4b36a499bf64ae9518c5d59d1428cc964eec4377746adea26d3e83f4aae1576c5aa25ed4919254a09a5fe8b31fb9b36d58d959410e503fadbf09012529ef477a154264b964d5cadae55266953f647ab6c626c35ccde846f9549dacbc85e21e6568da471f45fd47f1cb141ff41fdd7a02f4d016ea8712cc418230a0d8d88c84892160e3002620c83661b12e896398d44682410999ca4cce2c26ea04c86da03a73c10a224e55691d9d4d7a05c8dd06b053485fcc9c279729a83550e61df8526819e8833e8198b6727b783f451b7d8c9cb6718704895f22813826cfbc7d6a73185addbe8f09a17bfeb109923b1d323bee9120364427389d43ed79666fa962685824135435222aa0055e4f9fd8d1c327823433abc8603652edaf648b98f9323301bcc8548774b7ee7bb4377fdaec86c368f117bc59ad3da84d08b9075f6de28ea9e8a199efd8f76444d0dae6d5eb42173d314d6100e9461bd41d449ab16a08dee23b8e7f4eb71882a911afbaa8323b0c709b34853d3638bea6bde34a9df0d446a');
CREATE TABLE module_results (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- Null for a result that must not be reused.
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  functions INTEGER NOT NULL,
  counted_functions INTEGER NOT NULL, -- Those in `totals`: they are reached, and compiled.
  failed INTEGER NOT NULL,
  unfinished INTEGER NOT NULL,     -- It is not what ships.
  bytes INTEGER NOT NULL,
  totals BLOB NOT NULL,            -- Metrics
  UNIQUE (project_id, key)
);
INSERT INTO module_results VALUES(1,1,X'ac17f967292719af9bcc11839c840cef96a68a42d1ca98752188c5b5307b8b5f',1,1,1,0,0,396,X'080e10052000280030004000480a6078681870097807800103880101900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800201880200900200980200a00200');
INSERT INTO module_results VALUES(2,1,X'aa04fd3993deeafd3669c07bafb95336322f72b0dc958bf919966d9a162eaea8',1,1,1,0,0,396,X'080e10062000280030004000480a607c681970097808800102880102900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800200880201900201980200a00200');
CREATE TABLE module_details (
  id INTEGER PRIMARY KEY REFERENCES module_results ON DELETE CASCADE,
  headings BLOB NOT NULL,          -- ModuleResult with its functions' headings, zstd
  lines BLOB NOT NULL              -- LineTable, zstd
);
INSERT INTO module_details VALUES(1,X'28b52ffd24442102001a300a11616d6467636e2d616d642d616d64687361120667667839303020033840420632322e312e384a076c6c766d2d32322a100a04726f77731204726f7773200128013ac19d6f',X'28b52ffd2402110000120025d909d0');
INSERT INTO module_details VALUES(2,X'28b52ffd24442102001a300a11616d6467636e2d616d642d616d64687361120667667839303020033840420632322e312e384a076c6c766d2d32322a100a04726f77731204726f7773200128013ac19d6f',X'28b52ffd2402110000120025d909d0');
CREATE TABLE module_functions (
  module_result_id INTEGER NOT NULL REFERENCES module_results ON DELETE CASCADE,
  name TEXT NOT NULL,              -- Its identity from run to run.
  position INTEGER NOT NULL,
  demangled_name TEXT,             -- Null if it is the same as `name`.
  entry_point INTEGER NOT NULL,
  reached INTEGER NOT NULL,
  function_result_id INTEGER NOT NULL,
  PRIMARY KEY (module_result_id, name)
) WITHOUT ROWID;
INSERT INTO module_functions VALUES(1,'rows',0,NULL,1,1,1);
INSERT INTO module_functions VALUES(2,'rows',0,NULL,1,1,2);
CREATE TABLE runs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  key BLOB,                        -- A batch with this key joins this run.
  state INTEGER NOT NULL,          -- Run.State
  commit_id TEXT NOT NULL,
  branch TEXT NOT NULL,
  ci_url TEXT NOT NULL,
  arrival INTEGER NOT NULL DEFAULT 0, -- Orders a commit's runs by when each was last sent.
  shards INTEGER NOT NULL,
  received_shards INTEGER NOT NULL DEFAULT 0,
  modules INTEGER NOT NULL DEFAULT 0,
  finished_modules INTEGER NOT NULL DEFAULT 0,
  failed_modules INTEGER NOT NULL DEFAULT 0,
  compiled_functions INTEGER NOT NULL DEFAULT 0,
  reused_functions INTEGER NOT NULL DEFAULT 0,
  next_position INTEGER NOT NULL DEFAULT 0,
  last_finish INTEGER NOT NULL DEFAULT 0,
  -- The run with which it was compared to record regressions, 0 if there was none, or null.
  tracked_against INTEGER,
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  updated_at INTEGER NOT NULL DEFAULT (unixepoch()),
  limits BLOB NOT NULL,            -- Limits
  policy BLOB NOT NULL,            -- Policy
  UNIQUE (project_id, key)
);
INSERT INTO runs VALUES(1,1,X'8c7af262df899a70c0cf03100116bba4e01df22111ae7ce626320677134edf3d',2,'b334f1b11d0c36628065fcad6ff16f330b768177','main','',1,1,1,1,1,0,1,0,1,1,0,1799067424,1799067424,X'08ac02108020',X'0a070a057667707273');
INSERT INTO runs VALUES(2,1,X'9373f5dc79d07b9d8e70f043afb3460cdeb9e0df1be61cd4acb5f6fe68efcefc',2,'24c259e94ab37acb7ede9683fcba1ffa0d2f5dd1','main','',1,1,1,1,1,0,1,0,1,1,1,1799067424,1799067424,X'08ac02108020',X'0a070a057667707273');
INSERT INTO runs VALUES(3,1,X'ff5dbc403bcd144d098dbc3e8d9df257f2f6e22647b631e9315ee4ffb27b1c50',1,'1cf025e838136867fc232e1a2471824e4e315424','main','',1,1,1,1,0,0,0,0,1,0,NULL,1799067425,1799067425,X'08ac02108020',X'0a070a057667707273');
CREATE TABLE run_shards (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  shard INTEGER NOT NULL,
  first_position INTEGER NOT NULL,
  modules INTEGER NOT NULL,
  PRIMARY KEY (run_id, shard)
) WITHOUT ROWID;
INSERT INTO run_shards VALUES(1,1,0,1);
INSERT INTO run_shards VALUES(2,1,0,1);
INSERT INTO run_shards VALUES(3,1,0,1);
CREATE TABLE run_modules (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  position INTEGER NOT NULL,
  unit_id INTEGER NOT NULL,
  source_id INTEGER NOT NULL,
  result_id INTEGER,
  finish_order INTEGER,            -- Null like `result_id` until the module is done.
  PRIMARY KEY (run_id, position)
) WITHOUT ROWID;
INSERT INTO run_modules VALUES(1,0,1,1,1,1);
INSERT INTO run_modules VALUES(2,0,1,2,2,1);
INSERT INTO run_modules VALUES(3,0,1,3,NULL,NULL);
CREATE TABLE run_totals (
  run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
  configuration_id INTEGER NOT NULL REFERENCES configurations,
  functions INTEGER NOT NULL,
  failed INTEGER NOT NULL,         -- A module failed for it, or before its GPU was known.
  totals BLOB NOT NULL,            -- Metrics
  PRIMARY KEY (run_id, configuration_id)
) WITHOUT ROWID;
INSERT INTO run_totals VALUES(1,1,1,0,X'080e10052000280030004000480a6078681870097807800103880101900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800201880200900200980200a00200');
INSERT INTO run_totals VALUES(2,1,1,0,X'080e10062000280030004000480a607c681970097808800102880102900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800200880201900201980200a00200');
CREATE TABLE regressions (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  project_id INTEGER NOT NULL REFERENCES projects,
  module TEXT NOT NULL,
  function TEXT NOT NULL,
  configuration TEXT NOT NULL,
  demangled_name TEXT NOT NULL,
  "check" TEXT NOT NULL,
  message TEXT NOT NULL,
  first_bad_commit TEXT NOT NULL,
  merge_commit TEXT NOT NULL,
  last_good_commit TEXT NOT NULL,
  good_run INTEGER NOT NULL,
  bad_run INTEGER NOT NULL,
  fixed_run INTEGER,
  fixed_commit TEXT NOT NULL,
  note TEXT NOT NULL,              -- Not empty once it is accepted.
  good BLOB NOT NULL               -- FunctionResult: the summary before it.
);
INSERT INTO regressions VALUES(1,1,'ir/rows.ll','rows','gfx900 llvm-22','rows','lost-scalar-load','1 load stopped being scalar, because %c is now a vector load: the store to %po may clobber it','24c259e94ab37acb7ede9683fcba1ffa0d2f5dd1','','b334f1b11d0c36628065fcad6ff16f330b768177',1,2,NULL,'','The rows may overlap.',X'0a04726f77733a55080e10052000280030004000480a6078681870097807800103880101900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800201880200900200980200a0020058016a280a240a05256c616e6510011a196c6c766d2e616d6467636e2e776f726b6974656d2e69642e78100472080801100d1804200172080802101318052001720c0803102d180d200130023802c0028008');
INSERT INTO regressions VALUES(2,1,'ir/rows.ll','rows','gfx900 llvm-22','rows','vgprs','VGPRs 5 → 6','24c259e94ab37acb7ede9683fcba1ffa0d2f5dd1','','b334f1b11d0c36628065fcad6ff16f330b768177',1,2,NULL,'','',X'0a04726f77733a55080e10052000280030004000480a6078681870097807800103880101900100980100a00102a80102b0010db80104c00101c80100d00100d80100e00100e80100f00100f80100800201880200900200980200a0020058016a280a240a05256c616e6510011a196c6c766d2e616d6467636e2e776f726b6974656d2e69642e78100472080801100d1804200172080802101318052001720c0803102d180d200130023802c0028008');
CREATE TABLE tokens (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  hash BLOB NOT NULL UNIQUE,       -- The SHA-256 of its secret, which is 256 random bits.
  name TEXT NOT NULL,
  role INTEGER NOT NULL,           -- Role
  project TEXT NOT NULL,           -- Empty for all.
  created_at INTEGER NOT NULL DEFAULT (unixepoch()),
  revoked INTEGER NOT NULL DEFAULT 0
);
INSERT INTO tokens VALUES(1,X'572587836a97ebef31a053223d1adfb7bfc1e715f855f0a6c791e4bd707d1109','ci',2,'demo',1799067425,0);
CREATE TABLE instance (id TEXT NOT NULL);
INSERT INTO instance VALUES('F612CBF9D4A0B8F3');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('runs',3);
INSERT INTO sqlite_sequence VALUES('function_results',2);
INSERT INTO sqlite_sequence VALUES('module_results',2);
INSERT INTO sqlite_sequence VALUES('regressions',2);
INSERT INTO sqlite_sequence VALUES('tokens',1);
CREATE INDEX run_modules_by_finish ON run_modules (run_id, finish_order);
CREATE INDEX run_modules_by_unit ON run_modules (unit_id, result_id);
CREATE INDEX regressions_by_run ON regressions (project_id, bad_run);
CREATE VIEW v_runs AS
  SELECT r.id AS run, p.name AS project, commit_id, branch,
         datetime(created_at, 'unixepoch') AS created,
         state = 2 AND received_shards = shards AS complete, modules, failed_modules
  FROM runs r JOIN projects p ON p.id = r.project_id WHERE p.name >= ' ';
CREATE VIEW v_functions AS
  SELECT run, project, commit_id, branch, u.name AS module, m.name AS function,
         coalesce(m.demangled_name, m.name) AS demangled_name, c.label AS configuration, gpu,
         toolchain, entry_point, reached, error, trim(findings) AS findings,
         trim(opcodes) AS opcodes, f."sgprs", f."vgprs", f."agprs", f."scratch_bytes", f."spilled_sgprs", f."spilled_vgprs", f."spilled_agprs", f."lds_bytes", f."occupancy", f."lds_bytes_with_dynamic", f."occupancy_with_dynamic_lds", f."code_bytes", f."instructions", f."scalar_alu_instructions", f."vector_alu_instructions", f."scalar_memory_instructions", f."vector_memory_instructions", f."lds_instructions", f."matrix_instructions", f."branch_instructions", f."wait_instructions", f."values", f."divergent_values", f."branches", f."divergent_branches", f."divergent_barriers", f."divergent_scalar_operands", f."temporally_divergent_values", f."unsafe_uniform_values", f."missed_uniform_values", f."waterfall_loops", f."scalar_loads", f."vector_loads", f."uniform_loads_not_scalar", f."lane_mask_merges", f."lane_mask_instructions", f."selector_fallbacks"
  FROM v_runs JOIN run_modules rm ON rm.run_id = run JOIN units u ON u.id = rm.unit_id
    JOIN module_results mr ON mr.id = rm.result_id
    JOIN configurations c ON c.id = mr.configuration_id
    JOIN module_functions m ON m.module_result_id = mr.id
    JOIN function_results f ON f.id = m.function_result_id
    LEFT JOIN function_summaries s ON s.id = f.id;
CREATE VIEW v_regressions AS
  SELECT r.id, p.name AS project,
         iif(fixed_run IS NOT NULL, 'fixed', iif(note != '', 'accepted', 'open')) AS state,
         module, function, configuration, "check" AS check_name, message, first_bad_commit,
         last_good_commit, fixed_commit, note
  FROM regressions r JOIN projects p ON p.id = r.project_id;
COMMIT;
PRAGMA application_id = 1282307955;
PRAGMA user_version = 1;
