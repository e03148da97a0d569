//! Database drivers and their pools.
//!
//! Where a case with literal SQL expects `incomplete`, or any case `Unknown`, it pins an answer that is
//! safe but could be sharper.
#![allow(unused, deprecated)]
mod schema {
    diesel::table! { users (id) { id -> Integer } }
    diesel::table! { posts (id) { id -> Integer, user_id -> Integer } }
    diesel::table! { #[sql_name = "AuditLog"] audit (id) { id -> Integer } }
    diesel::table! { vault.keys (id) { id -> Integer } }
    diesel::joinable!(posts -> users (user_id));
    diesel::allow_tables_to_appear_in_same_query!(users, posts, audit);
}
pub mod user {
    use sea_orm::entity::prelude::*;
    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "users")]
    pub struct Model { #[sea_orm(primary_key)] pub id: i32 }
    #[derive(Copy, Clone, Debug, EnumIter, DeriveRelation)]
    pub enum Relation { #[sea_orm(has_many = "super::post::Entity")] Post }
    impl Related<super::post::Entity> for Entity { fn to() -> RelationDef { Relation::Post.def() } }
    impl Related<super::team::Entity> for Entity {
        fn to() -> RelationDef { super::member::Relation::Team.def() }
        fn via() -> Option<RelationDef> { Some(super::member::Relation::User.def().rev()) }
    }
    impl ActiveModelBehavior for ActiveModel {}
}
pub mod post {
    use sea_orm::entity::prelude::*;
    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "posts")]
    pub struct Model { #[sea_orm(primary_key)] pub id: i32, pub user_id: i32 }
    #[derive(Copy, Clone, Debug, EnumIter, DeriveRelation)]
    pub enum Relation { #[sea_orm(belongs_to = "super::user::Entity", from = "Column::UserId", to = "super::user::Column::Id")] User }
    impl Related<super::user::Entity> for Entity { fn to() -> RelationDef { Relation::User.def() } }
    impl ActiveModelBehavior for ActiveModel {}
}
pub mod team {
    use sea_orm::entity::prelude::*;
    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(schema_name = "org", table_name = "teams")]
    pub struct Model { #[sea_orm(primary_key)] pub id: i32 }
    #[derive(Copy, Clone, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}
    #[sea_orm::prelude::async_trait::async_trait]
    impl ActiveModelBehavior for ActiveModel {
        async fn before_delete<C: ConnectionTrait>(self, _: &C) -> Result<Self, DbErr> { std::env::args(); Ok(self) }
    }
}
pub mod member {
    use sea_orm::entity::prelude::*;
    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "members")]
    pub struct Model { #[sea_orm(primary_key)] pub user_id: i32, #[sea_orm(primary_key)] pub team_id: i32 }
    #[derive(Copy, Clone, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {
        #[sea_orm(belongs_to = "super::user::Entity", from = "Column::UserId", to = "super::user::Column::Id")] User,
        #[sea_orm(belongs_to = "super::team::Entity", from = "Column::TeamId", to = "super::team::Column::Id")] Team,
    }
    impl ActiveModelBehavior for ActiveModel {}
}
use mongodb::bson::{Document, doc};
use sea_orm::EntityTrait;

pub async fn tokio_postgres_query(mut c: tokio_postgres::Client) { let _ = c.query("SELECT a FROM users", &[]).await; } //= Db tables=users
pub async fn tokio_postgres_query_generic<T>(mut c: tokio_postgres::Client) { let _ = c.query("SELECT a FROM users", &[]).await; } //= Db tables=users
pub async fn tokio_postgres_execute(mut c: tokio_postgres::Client) { let _ = c.execute(&c.prepare("SELECT a FROM users").await.unwrap(), &[]).await; } //= Db tables=users
pub async fn tokio_postgres_prepare_cached(d: deadpool_postgres::Client) { let _ = d.prepare_cached("SELECT a FROM users").await; } //= Db tables=users
pub async fn tokio_postgres_connect() { let _ = tokio_postgres::connect("", tokio_postgres::NoTls).await; } //= Db
pub async fn tokio_postgres_commit(mut c: tokio_postgres::Client) { let _ = c.transaction().await.unwrap().commit().await; } //= Db
pub async fn tokio_postgres_cancel_query(mut c: tokio_postgres::Client) { let _ = c.cancel_token().cancel_query(tokio_postgres::NoTls).await; } //= Db
pub async fn tokio_postgres_finish(w: std::pin::Pin<&mut tokio_postgres::CopyInSink<&'static [u8]>>) { let _ = w.finish().await; } //= Db
pub async fn tokio_postgres_get(p: deadpool_postgres::Pool) { let _ = p.get().await; } //= Db
pub fn tokio_postgres_is_closed(mut c: tokio_postgres::Client) { let _ = c.is_closed(); } //= pure
pub fn tokio_postgres_get_2(r: tokio_postgres::Row) { let _ = r.get::<_, i32>(0); } //= pure
pub fn tokio_postgres_status(p: deadpool_postgres::Pool) { let _ = p.status(); } //= pure

pub fn postgres_query_one(mut c: postgres::Client) { let _ = c.query_one("SELECT a FROM users", &[]); } //= Db tables=users
pub fn postgres_connect() { let _ = postgres::Client::connect("", postgres::NoTls); } //= Db
pub fn postgres_finish(w: postgres::CopyInWriter<'_>) { let _ = w.finish(); } //= Db
pub fn postgres_new() { let _ = postgres::Config::new(); } //= pure

pub async fn sqlx_execute(p: &sqlx::PgPool) { let _ = sqlx::query("SELECT a FROM users").bind(1).execute(p).await; } //= Db tables=users
pub async fn sqlx_fetch_all_generic<T>(p: &sqlx::PgPool) { let _ = sqlx::query("SELECT a FROM users").fetch_all(p).await; } //= Db tables=users
pub async fn sqlx_mapped(m: &sqlx::MySqlPool) { let _ = sqlx::query("SELECT a FROM users").try_map(|_: sqlx::mysql::MySqlRow| Ok(std::env::args().len())).fetch_one(m).await; } //= Db Env tables=users
pub async fn sqlx_fetch_one(m: &sqlx::MySqlPool) { let _ = sqlx::query_as::<_, (i32,)>("SELECT a FROM users").fetch_one(m).await; } //= Db tables=users
pub async fn sqlx_fetch_optional(p: &sqlx::PgPool) { let _ = sqlx::query_scalar::<_, i32>("SELECT a FROM users").fetch_optional(p).await; } //= Db tables=users
pub async fn sqlx_execute_2(p: &sqlx::PgPool) { let _ = sqlx::Executor::execute(p, "SELECT a FROM users").await; } //= Db tables=users
pub async fn sqlx_execute_3(p: &sqlx::PgPool) { let _ = sqlx::raw_sql("SELECT a FROM users").execute(p).await; } //= Db tables=users
pub async fn sqlx_connect() { let _ = sqlx::PgPool::connect("").await; } //= Db Env Fs
pub async fn sqlx_commit(p: &sqlx::PgPool) { let _ = p.begin().await.unwrap().commit().await; } //= Db incomplete=
pub async fn sqlx_run(p: &sqlx::PgPool, g: sqlx::migrate::Migrator) { let _ = g.run(p).await; } //= Db
pub async fn sqlx_recv(mut l: sqlx::postgres::PgListener) { let _ = l.recv().await; } //= Db
pub async fn sqlx_new() { let _ = sqlx::migrate::Migrator::new(std::path::Path::new("/a")).await; } //= Fs
pub fn sqlx_new_2() { let _ = sqlx::postgres::PgConnectOptions::new(); } //= Env
pub fn sqlx_bind() { let _ = sqlx::query::<sqlx::Postgres>("SELECT a FROM users").bind(1); } //= pure
pub fn sqlx_clone(p: &sqlx::PgPool) { let _ = p.clone(); } //= pure

pub fn diesel_execute(c: &mut diesel::PgConnection, a: &mut diesel_async::AsyncPgConnection) { let _ = diesel::RunQueryDsl::execute(diesel::sql_query("SELECT a FROM users"), c); } //= Db tables=users
pub fn diesel_batch_execute(c: &mut diesel::PgConnection, a: &mut diesel_async::AsyncPgConnection) { let _ = diesel::connection::SimpleConnection::batch_execute(c, "SELECT a FROM users"); } //= Db tables=users
pub fn diesel_load(c: &mut diesel::PgConnection) { let _ = diesel::RunQueryDsl::load::<(i32,)>(schema::users::table, c); } //= Db reads=users
pub fn diesel_load_generic<T>(c: &mut diesel::PgConnection) { let _ = diesel::RunQueryDsl::load::<(i32,)>(schema::users::table, c); } //= Db reads=users
pub fn diesel_establish() { let _ = <diesel::PgConnection as diesel::Connection>::establish(""); } //= Db
pub fn diesel_execute_returning_count(c: &mut diesel::PgConnection) { let _ = diesel::Connection::execute_returning_count(c, &diesel::sql_query("")); } //= Db
pub fn diesel_get(p: diesel::r2d2::Pool<diesel::r2d2::ConnectionManager<diesel::PgConnection>>) { let _ = p.get(); } //= Db
pub async fn diesel_async_load(a: &mut diesel_async::AsyncPgConnection) { let _ = diesel_async::RunQueryDsl::load::<(i32,)>(schema::users::table, a).await; } //= Db reads=users
pub fn diesel_transaction(c: &mut diesel::PgConnection) { let _ = diesel::Connection::transaction(c, |_| diesel::QueryResult::Ok(std::env::args().len())); } //= Db Env
pub fn diesel_limit() { let _ = diesel::QueryDsl::limit(schema::users::table, 1); } //= pure

pub async fn sea_orm_execute_unprepared(c: &sea_orm::DatabaseConnection) { let _ = sea_orm::ConnectionTrait::execute_unprepared(c, "SELECT a FROM users").await; } //= Db tables=users
pub async fn sea_orm_connect() { let _ = sea_orm::Database::connect("").await; } //= Db
pub async fn sea_orm_all(c: &sea_orm::DatabaseConnection) { let _ = user::Entity::find().all(c).await; } //= Db reads=users
pub fn sea_orm_find() { let _ = user::Entity::find(); } //= pure
pub fn sea_orm_clone(c: &sea_orm::DatabaseConnection) { let _ = drop(c.clone()); } //= pure

pub fn mysql_query_drop(mut c: mysql::Conn, mut a: mysql_async::Conn) { let _ = mysql::prelude::Queryable::query_drop(&mut c, "SELECT a FROM users"); } //= Db tables=users
pub fn mysql_next(mut c: mysql::Conn, mut a: mysql_async::Conn) { let _ = mysql::prelude::Queryable::query_iter(&mut c, "SELECT a FROM users").unwrap().next(); } //= Db tables=users
pub async fn mysql_query_drop_2(mut a: mysql_async::Conn) { let _ = mysql_async::prelude::Queryable::query_drop(&mut a, "SELECT a FROM users").await; } //= Db tables=users
pub fn mysql_run(mut c: mysql::Conn, mut a: mysql_async::Conn) { let _ = mysql::prelude::TextQuery::run("SELECT a FROM users", &mut c); } //= Db tables=users
pub fn mysql_new(o: mysql::Opts) { let _ = mysql::Conn::new(o); } //= Db
pub fn mysql_new_2(o: mysql::Opts) { let _ = mysql::Pool::new(o); } //= Db
pub fn mysql_reset(mut c: mysql::Conn) { let _ = c.reset(); } //= Db
pub async fn mysql_get_conn() { let _ = mysql_async::Pool::new("").get_conn().await; } //= Db
pub fn mysql_affected_rows(mut c: mysql::Conn) { let _ = c.affected_rows(); } //= pure
pub fn mysql_new_3() { let _ = mysql_async::Pool::new(""); } //= pure

pub fn redis_get_connection(k: redis::Client) { let _ = k.get_connection(); } //= Db
pub async fn redis_get_multiplexed_async_connection(k: redis::Client) { let _ = k.get_multiplexed_async_connection().await; } //= Db
pub fn redis_set(mut c: redis::Connection) { let _ = redis::Commands::set::<_, _, ()>(&mut c, "a", 1); } //= Db reads=redis writes=redis
pub fn redis_get(mut c: redis::Connection) { let _ = redis::Commands::get::<_, u8>(&mut c, "a"); } //= Db reads=redis
pub fn redis_get_generic<T>(mut c: redis::Connection) { let _ = redis::Commands::get::<_, u8>(&mut c, "a"); } //= Db
pub async fn redis_get_2(mut m: redis::aio::MultiplexedConnection) { let _ = redis::AsyncCommands::get::<_, u8>(&mut m, "a").await; } //= Db reads=redis
pub fn redis_query(mut c: redis::Connection) { let _ = redis::cmd("GET").query::<u8>(&mut c); } //= Db
pub fn redis_exec(mut c: redis::Connection) { let _ = redis::pipe().exec(&mut c); } //= Db
pub fn redis_open() { let _ = redis::Client::open(""); } //= pure
pub fn redis_arg() { let _ = redis::cmd("GET").arg(1); } //= pure
pub fn redis_set_read_timeout(mut c: redis::Connection) { let _ = c.set_read_timeout(None); } //= pure

pub async fn mongodb_with_uri_str() { let _ = mongodb::Client::with_uri_str("").await; } //= Db
pub async fn mongodb_find_one(c: mongodb::Collection<Document>) { let _ = c.find_one(doc! {}).await; } //= Db
// bson has a module and a dependency that are both `base64`, and MIR prints their `encode` alike.
pub async fn mongodb_insert_one_generic<T>(c: mongodb::Collection<Document>) { let _ = c.insert_one(doc! {}).await; } //= Db Unknown
pub async fn mongodb_advance(mut r: mongodb::Cursor<Document>) { let _ = r.advance().await; } //= Db
pub fn mongodb_collection(k: mongodb::Client) { let _ = k.database("a").collection::<Document>("b"); } //= pure
pub fn mongodb_limit(c: mongodb::Collection<Document>) { let _ = c.find(doc! {}).limit(1); } //= pure

pub fn tokio_postgres_drop_transaction(t: tokio_postgres::Transaction<'_>) {} //= Db
pub fn tokio_postgres_socket(s: std::pin::Pin<&mut tokio_postgres::Socket>, c: &mut std::task::Context<'_>) { let _ = tokio::io::AsyncWrite::poll_flush(s, c); } //= Db
pub fn postgres_drop_transaction(t: postgres::Transaction<'_>) {} //= Db
pub fn postgres_drop_client(c: postgres::Client, s: postgres::Statement) {} //= pure
pub fn postgres_parse() { let _ = "".parse::<postgres::Config>().unwrap().connect_timeout(std::time::Duration::ZERO); } //= pure
pub fn sqlx_drop_transaction(t: sqlx::Transaction<'_, sqlx::Postgres>) {} //= Db
pub fn sqlx_drop_listener(l: sqlx::postgres::PgListener) {} //= Db
pub fn sqlx_drop_connection(c: sqlx::PgConnection, m: sqlx::MySqlConnection, p: sqlx::PgPool) {} //= pure
pub fn sqlx_lazy(o: sqlx::postgres::PgConnectOptions) { let _ = sqlx::PgPool::connect_lazy_with(o); } //= Db
pub fn sqlx_options() { let _ = sqlx::postgres::PgPoolOptions::new().max_connections(1); } //= pure
pub fn sqlx_column(r: sqlx::postgres::PgRow) { let _ = sqlx::Row::get::<i32, _>(&r, 0); } //= pure
pub fn diesel_vacuum(c: &mut diesel::SqliteConnection) { let _ = c.vacuum(None); } //= Db
pub fn diesel_attach(c: &mut diesel::SqliteConnection) { let _ = c.attach_database("a", "b"); } //= Db
pub fn diesel_sqlite_execute(c: &mut diesel::SqliteConnection) { let _ = diesel::RunQueryDsl::execute(diesel::sql_query("SELECT a FROM users"), c); } //= Db tables=users
pub fn diesel_drop_connection(s: diesel::SqliteConnection, p: diesel::PgConnection, a: diesel_async::AsyncPgConnection) {} //= pure
pub fn diesel_debug() { let _ = diesel::debug_query::<diesel::pg::Pg, _>(&diesel::QueryDsl::limit(schema::users::table, 1)).to_string(); } //= pure
pub fn diesel_boxed() { let _ = diesel::QueryDsl::into_boxed::<diesel::pg::Pg>(diesel::QueryDsl::find(schema::users::table, 1)); } //= pure
pub fn diesel_pool(m: diesel::r2d2::ConnectionManager<diesel::PgConnection>) { let _ = diesel::r2d2::Pool::new(m); } //= Db
pub fn diesel_pool_state(p: diesel::r2d2::Pool<diesel::r2d2::ConnectionManager<diesel::PgConnection>>) { let _ = p.state(); } //= pure
pub fn sea_orm_drop_transaction(t: sea_orm::DatabaseTransaction) {} //= Db
pub fn mysql_drop_transaction(t: mysql::Transaction<'_>) {} //= Db
pub fn mysql_drop_transaction_2(t: mysql_async::Transaction<'_>) {} //= Db
pub fn mysql_options() { let _ = (mysql::Opts::from_url(""), mysql_async::Opts::from_url("")); } //= pure
pub fn redis_is_open(k: redis::Client) { let _ = redis::ConnectionLike::is_open(&k); } //= Db
pub fn redis_drop_subscription(p: redis::PubSub<'_>) {} //= Db
pub fn redis_drop_connection(c: redis::Connection, m: redis::aio::MultiplexedConnection) {} //= pure
pub fn mongodb_drop_session(s: mongodb::ClientSession) {} //= Db
pub fn mongodb_drop_cursor(r: mongodb::Cursor<Document>) {} //= pure
pub fn mongodb_update(c: mongodb::Collection<Document>) { let _ = c.update_one(doc! {}, doc! {}).upsert(true); } //= pure

pub struct Manager;
impl bb8::ManageConnection for Manager {
    type Connection = ();
    type Error = ();
    async fn connect(&self) -> Result<(), ()> { Ok(drop(std::env::args())) }
    async fn is_valid(&self, _: &mut ()) -> Result<(), ()> { Ok(()) }
    fn has_broken(&self, _: &mut ()) -> bool { false }
}
pub async fn bb8_get(p: &bb8::Pool<Manager>) { let _ = p.get().await; } //= Env
pub fn bb8_state(p: &bb8::Pool<Manager>) { let _ = p.state(); } //= pure

pub mod sqlx_tables {
    use sqlx::{AssertSqlSafe, PgPool, Postgres, QueryBuilder, Row};
    type Builder = QueryBuilder<Postgres>;
    const TABLE: &str = "users";
    fn hide_banned(q: &mut Builder) { q.push(" AND id NOT IN (SELECT id FROM bans)"); }
    fn start() -> Builder { QueryBuilder::new("SELECT a FROM users") }

    pub async fn asserted(p: &PgPool) { let _ = sqlx::query(AssertSqlSafe(format!("DELETE FROM {TABLE}"))).execute(p).await; } //= Db writes=users
    pub async fn asserted_unknown(p: &PgPool, t: &str) { let _ = sqlx::query(AssertSqlSafe(format!("DELETE FROM {t}"))).execute(p).await; } //= Db reads= incomplete=Db
    pub async fn included(p: &PgPool) { let _ = sqlx::query(include_str!("archive.sql")).execute(p).await; } //= Db reads=users writes=archive
    pub async fn in_transaction(p: &PgPool) { let mut t = p.begin().await.unwrap(); let _ = sqlx::query("DELETE FROM users").execute(&mut *t).await; } //= Db writes=users
    pub async fn in_connection(p: &PgPool) { let mut c = p.acquire().await.unwrap(); let _ = sqlx::query("DELETE FROM users").execute(&mut *c).await; } //= Db writes=users
    pub async fn pushed(p: &PgPool, a: Option<i32>, n: u32) { let mut q = Builder::new("SELECT a FROM users"); if let Some(a) = a { q.push(" WHERE a = ").push_bind(a); } q.push(" LIMIT ").push(n); let _ = q.build().fetch_all(p).await; } //= Db reads=users
    pub async fn pushed_join(p: &PgPool, a: bool) { let mut q = start(); if a { q.push(" JOIN secrets ON true"); } let _ = q.build_query_as::<(i32,)>().fetch_all(p).await; } //= Db reads=secrets,users
    pub async fn pushed_unknown(p: &PgPool, a: &str) { let mut q = start(); q.push(a); let _ = q.build().fetch_all(p).await; } //= Db reads=users incomplete=Db
    pub async fn pushed_by_helper(p: &PgPool) { let mut q = start(); q.push(" WHERE true"); hide_banned(&mut q); let _ = q.build().fetch_all(p).await; } //= Db reads=bans,users
    pub async fn pushed_rows(p: &PgPool, rows: Vec<i32>) { let mut q = Builder::new("INSERT INTO users (a, b) "); q.push_values(rows, |mut row, a| { row.push_bind(a).push("(SELECT 1 FROM ranks)"); }); let _ = q.build().execute(p).await; } //= Db reads=ranks writes=users
    pub async fn bound_rows(p: &PgPool, rows: Vec<i32>) { let mut q = Builder::new("INSERT INTO users (a) "); q.push_values(rows, |mut row, a| { row.push_bind(a); }); let _ = q.build().execute(p).await; } //= Db writes=users
    pub async fn pushed_list(p: &PgPool, ids: Vec<i32>) { let mut q = Builder::new("DELETE FROM users WHERE id IN ("); let mut list = q.separated(", "); for id in ids { list.push_bind(id); } list.push_unseparated(") OR id IN (SELECT id FROM bans)"); let _ = q.build().execute(p).await; } //= Db reads=bans writes=users
    pub async fn pushed_elsewhere(p: &PgPool, mut q: Builder) { let _ = q.build().execute(p).await; } //= Db reads= incomplete=Db
    pub fn pushed_only() { start().push(" WHERE true").build(); } //= pure
    pub fn pool_dropped(_: std::sync::Arc<PgPool>) {} //= pure
    pub fn connection_returned(_: sqlx::pool::PoolConnection<Postgres>) {} //= pure
    pub fn rolled_back(_: sqlx::Transaction<'_, Postgres>) {} //= Db reads=
}

pub mod deadpool_tables {
    pub async fn deadpool_query(p: &deadpool_postgres::Pool) { let c = p.get().await.unwrap(); let s = c.prepare_cached("DELETE FROM users").await.unwrap(); let _ = c.execute(&s, &[]).await; } //= Db writes=users
    pub async fn deadpool_generic_client(c: &deadpool_postgres::Client) { let _ = deadpool_postgres::GenericClient::query(c, "SELECT a FROM users", &[]).await; } //= Db reads=users
    pub async fn deadpool_transaction(mut c: deadpool_postgres::Client) { let t = c.transaction().await.unwrap(); let _ = t.execute("DELETE FROM users", &[]).await; let _ = t.commit().await; } //= Db writes=users
    pub fn deadpool_dropped(_: deadpool_postgres::Pool, _: deadpool_postgres::Client) {} //= pure
}

pub mod diesel_tables {
    use super::schema::*;
    use diesel::{dsl, pg::Pg, prelude::*, sql_types::Bool};
    type Db<'a> = &'a mut PgConnection;
    fn authors() -> users::BoxedQuery<'static, Pg> { users::table.into_boxed().filter(users::id.eq_any(posts::table.select(posts::user_id))) }

    pub fn d_join(c: Db) { users::table.inner_join(posts::table).select(users::id).first::<i32>(c); } //= Db reads=posts,users
    pub fn d_insert(c: Db) { diesel::insert_into(users::table).values(users::id.eq(1)).get_result::<(i32,)>(c); } //= Db writes=users
    pub fn d_copy(c: Db) { diesel::insert_into(audit::table).values(users::table.select(users::id)).into_columns(audit::id).execute(c); } //= Db reads=users writes=auditlog
    pub fn d_update(c: Db, id: i32) { diesel::update(posts::table.find(id)).set(posts::user_id.eq(1)).execute(c); } //= Db writes=posts
    pub fn d_delete(c: Db) { diesel::delete(users::table.filter(users::id.eq_any(posts::table.select(posts::user_id)))).execute(c); } //= Db reads=posts writes=users
    pub fn d_schema(c: Db) { keys::table.count().get_result::<i64>(c); } //= Db reads=vault.keys
    pub fn d_exists(c: Db) { diesel::select(dsl::exists(users::table.find(1))).get_result::<bool>(c); } //= Db reads=users
    pub fn d_alias(c: Db) { diesel::alias!(users as other).select(1.into_sql::<diesel::sql_types::Integer>()).load::<i32>(c); } //= Db reads=users
    pub fn d_boxed(c: Db, id: Option<i32>) { let mut q = users::table.into_boxed(); if let Some(id) = id { q = q.filter(users::id.eq(id)); } q.load::<(i32,)>(c); } //= Db reads=users
    pub fn d_boxed_subquery(c: Db) { authors().limit(1).load::<(i32,)>(c); } //= Db reads=posts,users
    pub fn d_boxed_elsewhere(c: Db, q: users::BoxedQuery<'static, Pg>) { q.load::<(i32,)>(c); } //= Db reads=users incomplete=Db
    pub fn d_raw(c: Db) { users::table.filter(dsl::sql::<Bool>("purge()")).load::<(i32,)>(c); } //= Db reads=users incomplete=Db
    pub fn d_boxed_raw(c: Db) { users::table.into_boxed().filter(dsl::sql::<Bool>("purge()")).load::<(i32,)>(c); } //= Db reads=users incomplete=Db
    pub fn d_sql_bound(c: Db) { diesel::sql_query("DELETE FROM users WHERE id = $1").bind::<diesel::sql_types::Integer, _>(1).execute(c); } //= Db writes=users
    pub fn d_sql_extended(c: Db) { diesel::sql_query("DELETE FROM users").sql(" USING posts").execute(c); } //= Db writes=users incomplete=Db
    pub fn d_transaction(c: Db) { c.transaction(|c| diesel::delete(users::table).execute(c)); } //= Db writes=users
    pub async fn d_async(c: &mut diesel_async::AsyncPgConnection) { diesel_async::RunQueryDsl::execute(diesel::delete(users::table), c).await; } //= Db writes=users
    pub fn d_sqlite(c: &mut SqliteConnection) { users::table.load::<(i32,)>(c); diesel::insert_into(audit::table).values(&vec![audit::id.eq(1)]).execute(c); } //= Db reads=users writes=auditlog
    pub fn d_pooled(p: &diesel::r2d2::Pool<diesel::r2d2::ConnectionManager<PgConnection>>) { let c = &mut p.get().unwrap(); c.transaction(|c| users::table.load::<(i32,)>(c)); } //= Db reads=users
    pub async fn d_async_first(c: &mut diesel_async::AsyncPgConnection) { diesel_async::RunQueryDsl::first::<(i32,)>(users::table.find(1), c).await; } //= Db reads=users
    #[derive(Queryable, Selectable, Insertable, Identifiable, Associations, AsChangeset)]
    #[diesel(table_name = posts, belongs_to(User))]
    pub struct Post { id: i32, user_id: i32 }
    #[derive(Identifiable)]
    pub struct User { id: i32 }
    pub fn d_derived(c: Db, u: &User) { Post::belonging_to(u).select(Post::as_select()).load(c); } //= Db reads=posts
    pub fn d_upsert(c: Db, p: &Post) { diesel::insert_into(posts::table).values(p).on_conflict(posts::id).do_update().set(p).returning(Post::as_returning()).get_result(c); } //= Db writes=posts
    pub fn d_changed(c: Db, p: &Post) { diesel::update(p).set(p).execute(c); } //= Db writes=posts
    pub fn d_pool_dropped(_: diesel::r2d2::Pool<diesel::r2d2::ConnectionManager<PgConnection>>, _: diesel::r2d2::PooledConnection<diesel::r2d2::ConnectionManager<PgConnection>>) {} //= pure
}

pub mod sea_orm_tables {
    use super::{member, post, team, user};
    use sea_orm::sea_query::{Expr, Query};
    use sea_orm::*;
    type Db<'a> = &'a DatabaseConnection;
    async fn every<E: EntityTrait>(c: Db<'_>) { E::find().all(c).await; }

    pub async fn s_filter(c: Db<'_>, u: &user::Model) { post::Entity::find().filter(post::Column::UserId.eq(u.id)).order_by_asc(post::Column::Id).one(c).await; } //= Db reads=posts
    pub async fn s_conditional(c: Db<'_>, id: Option<i32>) { let mut q = user::Entity::find(); if let Some(id) = id { q = q.filter(Condition::any().add(user::Column::Id.eq(id))); } q.all(c).await; } //= Db reads=users
    pub async fn s_schema(c: Db<'_>) { team::Entity::find_by_id(1).one(c).await; } //= Db reads=org.teams
    pub async fn s_count(c: Db<'_>) { user::Entity::find().count(c).await; } //= Db reads=users
    pub async fn s_pages(c: Db<'_>) { let pages = user::Entity::find().paginate(c, 10); pages.num_pages().await; pages.fetch_page(0).await; } //= Db reads=users
    pub async fn s_tuple(c: Db<'_>) { user::Entity::find().select_only().column(user::Column::Id).into_tuple::<i32>().all(c).await; } //= Db reads=users
    pub async fn s_join(c: Db<'_>) { user::Entity::find().inner_join(post::Entity).all(c).await; } //= Db reads=posts,users
    pub async fn s_join_relation(c: Db<'_>) { post::Entity::find().join(JoinType::InnerJoin, post::Relation::User.def()).all(c).await; } //= Db reads=posts,users
    pub async fn s_with_related(c: Db<'_>) { user::Entity::find().find_with_related(post::Entity).all(c).await; } //= Db reads=posts,users
    pub async fn s_related(c: Db<'_>, u: &user::Model) { u.find_related(team::Entity).all(c).await; } //= Db reads=members,org.teams,users
    pub async fn s_loaded(c: Db<'_>, all: Vec<user::Model>) { all.load_many(post::Entity, c).await; } //= Db reads=posts,users
    pub async fn s_subquery(c: Db<'_>) { user::Entity::find().filter(user::Column::Id.in_subquery(Query::select().column(member::Column::UserId).from(member::Entity).to_owned())).all(c).await; } //= Db reads=members,users
    pub async fn s_named_subquery(c: Db<'_>) { user::Entity::find().filter(user::Column::Id.in_subquery(Query::select().column("id").from("secrets").to_owned())).all(c).await; } //= Db reads=users incomplete=Db
    pub async fn s_raw(c: Db<'_>) { user::Entity::find().filter(Expr::cust("purge()")).all(c).await; } //= Db reads=users incomplete=Db
    pub async fn s_elsewhere(c: Db<'_>, only: Condition) { user::Entity::find().filter(only).all(c).await; } //= Db reads=users incomplete=Db
    pub async fn s_statement(c: Db<'_>) { c.execute_raw(Statement::from_string(DbBackend::Postgres, "DELETE FROM users")).await; } //= Db writes=users
    pub async fn s_insert(c: Db<'_>, u: user::ActiveModel) { u.insert(c).await; } //= Db writes=users
    pub async fn s_save(c: Db<'_>, p: post::ActiveModel) { p.save(c).await; } //= Db writes=posts
    pub async fn s_delete(c: Db<'_>, t: team::Model) { t.delete(c).await; } //= Db Env writes=org.teams
    pub async fn s_insert_many(c: Db<'_>, all: Vec<post::ActiveModel>) { post::Entity::insert_many(all).exec(c).await; } //= Db writes=posts
    pub async fn s_update_many(c: Db<'_>) { post::Entity::update_many().col_expr(post::Column::UserId, Expr::value(1)).filter(post::Column::Id.gt(1)).exec(c).await; } //= Db writes=posts
    pub async fn s_delete_by_id(c: Db<'_>) { let t = c.begin().await.unwrap(); user::Entity::delete_by_id(1).exec(&t).await; t.commit().await; } //= Db writes=users
    pub async fn s_joined_futures(c: Db<'_>) { let (a, b) = (user::Entity::find().count(c), post::Entity::find().all(c)); a.await; b.await; } //= Db reads=posts,users
    pub async fn s_in_transaction(c: Db<'_>, u: user::ActiveModel) { c.transaction::<_, _, DbErr>(|t| Box::pin(async move { u.insert(t).await })).await; } //= Db writes=users
    pub async fn s_optional(c: Db<'_>, id: Option<i32>) { user::Entity::find().apply_if(id, |q, id| q.filter(user::Column::Id.eq(id)).left_join(post::Entity)).all(c).await; } //= Db reads=posts,users
    pub async fn s_listed(c: Db<'_>, all: &[user::Model]) { post::Entity::find().filter(post::Column::UserId.is_in(all.iter().map(|u| u.id))).all(c).await; } //= Db reads=posts
    pub async fn s_from_sql(c: Db<'_>) { user::Entity::find().from_raw_sql(Statement::from_string(DbBackend::Postgres, "SELECT * FROM users, bans")).all(c).await; } //= Db reads=bans,users
    pub async fn s_generic(c: Db<'_>) { every::<post::Entity>(c).await; } //= Db tables=posts
    pub async fn s_any_connection(c: &impl ConnectionTrait, m: member::ActiveModel) { m.update(c).await; } //= Db Unknown writes=members
}
