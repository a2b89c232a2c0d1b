prata_example:
  target: "{{ env_var('PRATA_TARGET', 'dev') }}"
  outputs:
    dev:
      type: duckdb
      path: warehouse/silver_tecnica.duckdb
      threads: 1
      settings:
        autoinstall_known_extensions: false  # List under `extensions` those that you want downloaded.
      plugins:
        - module: prata.warehouse.folder_plugin  # Makes a missing folder, and a file that DuckDB 1.4 opens.
      retries:
        connect_attempts: 9  # Plain dbt waits about eight minutes for another program to let go of the file.

    # docs/engines.md, in prata's repository, explains the two targets below.
    ducklake:
      type: duckdb
      database: silver_tecnica
      threads: 1
      settings:
        autoinstall_known_extensions: false
      plugins:
        - module: prata.warehouse.ducklake_plugin
      attach:
        - path: ducklake:sqlite:warehouse/ducklake/catalog.sqlite
          alias: silver_tecnica
          options:
            data_path: "{{ flags.PROFILES_DIR }}/warehouse/ducklake/data"
            override_data_path: true  # So that the project's folder can be moved.
            meta_journal_mode: WAL  # Readers and the writer do not block each other.
            meta_busy_timeout: 30000

    spark:
      type: spark
      method: session
      host: localhost
      schema: main
      threads: 1
      server_side_parameters:
        # Where it runs. For a cluster, change this block and the catalog.
        spark.master: "{{ env_var('PRATA_SPARK_MASTER', 'local[*]') }}"
        spark.driver.host: 127.0.0.1
        spark.driver.bindAddress: 127.0.0.1
        spark.driver.memory: "{{ env_var('PRATA_SPARK_MEMORY', '4g') }}"
        spark.executor.memory: "{{ env_var('PRATA_SPARK_MEMORY', '4g') }}"
        spark.sql.shuffle.partitions: "4"
        spark.ui.enabled: "false"
        spark.ui.showConsoleProgress: "false"
        spark.log.level: "OFF"
        # The table format. It comes from Maven, unless PRATA_SPARK_JARS lists its jars, with commas between them.
        spark.sql.sources.default: iceberg
        spark.sql.extensions: org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
        spark.jars.packages: "{{ '' if env_var('PRATA_SPARK_JARS', '') else 'org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.10.2' }}"
        spark.driver.extraClassPath: "{{ env_var('PRATA_SPARK_JARS', '') | replace(',', ';' if env_var('OS', '') == 'Windows_NT' else ':') }}"
        spark.executor.extraClassPath: "{{ env_var('PRATA_SPARK_JARS', '') | replace(',', ';' if env_var('OS', '') == 'Windows_NT' else ':') }}"
        # The catalog, which must be able to keep views: here, a Hive metastore in a local folder.
        spark.sql.catalogImplementation: in-memory
        spark.sql.warehouse.dir: "{{ flags.PROFILES_DIR }}/warehouse/spark"
        spark.sql.defaultCatalog: silver_tecnica
        spark.sql.catalog.silver_tecnica: org.apache.iceberg.spark.SparkCatalog
        spark.sql.catalog.silver_tecnica.type: hive
        spark.sql.catalog.silver_tecnica.warehouse: "{{ flags.PROFILES_DIR }}/warehouse/spark"
        spark.sql.catalog.silver_tecnica.cache-enabled: "false"
        # For zstd only. Hashes are most of Silver's bytes, and a higher level makes them no smaller.
        spark.sql.catalog.silver_tecnica.table-default.write.parquet.compression-level: "1"
        spark.hadoop.javax.jdo.option.ConnectionURL: "jdbc:derby:{{ flags.PROFILES_DIR }}/warehouse/spark/.metastore;create=true"
        spark.hadoop.datanucleus.schema.autoCreateAll: "true"
        spark.hadoop.hive.metastore.schema.verification: "false"
        spark.hadoop.hive.stats.autogather: "false"
        spark.hadoop.hive.metastore.disallow.incompatible.col.type.changes: "false"  # A changed contract moves columns.
        spark.hadoop.hive.hmshandler.retry.attempts: "240"  # Plain dbt waits eight minutes for another program to let go.
        spark.hadoop.iceberg.engine.hive.lock-enabled: "false"
        # What prata relies on, wherever it runs.
        spark.sql.session.timeZone: UTC
        spark.sql.timestampType: TIMESTAMP_NTZ
        spark.sql.legacy.createHiveTableByDefault: "false"
        spark.sql.legacy.timeParserPolicy: CORRECTED
        spark.sql.parquet.datetimeRebaseModeInRead: CORRECTED
        spark.sql.parquet.datetimeRebaseModeInWrite: CORRECTED
        spark.sql.analyzer.maxIterations: "1000"
        spark.sql.optimizer.runtime.rowLevelOperationGroupFilter.enabled: "false"  # It fails beside another writer.
        spark.sql.limit.initialNumPartitions: "64"  # A search for one row mostly finds none, and reads them all.
        # The value rules make long methods. Where the JVM's flag cannot be set, lower the limit to 8000.
        spark.sql.codegen.hugeMethodLimit: "20000"
        spark.executor.extraJavaOptions: -XX:-DontCompileHugeMethods
        # The thresholds keep the JVM's slow compiler for the code that runs on each row, and away from the planner's.
        spark.driver.extraJavaOptions: -XX:-DontCompileHugeMethods -XX:+UseParallelGC -XX:Tier4InvocationThreshold=500000 -XX:Tier4CompileThreshold=600000 -Dderby.stream.error.method=java.io.OutputStream.nullOutputStream
