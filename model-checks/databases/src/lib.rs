//! Database drivers and their pools.
//!
//! Where a case with literal SQL expects `incomplete`, or any case `Unknown`, it pins an answer that is
//! safe but could be sharper.
#![allow(unused, deprecated)]
mod schema { diesel::table! { users (id) { id -> Integer } } }
pub mod user {
    use sea_orm::entity::prelude::*;
    #[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
    #[sea_orm(table_name = "users")]
    pub struct Model { #[sea_orm(primary_key)] pub id: i32 }
    #[derive(Copy, Clone, Debug, EnumIter, DeriveRelation)]
    pub enum Relation {}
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
pub async fn sqlx_fetch_one(m: &sqlx::MySqlPool) { let _ = sqlx::query_as::<_, (i32,)>("SELECT a FROM users").fetch_one(m).await; } //= Db tables=users
pub async fn sqlx_fetch_optional(p: &sqlx::PgPool) { let _ = sqlx::query_scalar::<_, i32>("SELECT a FROM users").fetch_optional(p).await; } //= Db tables=users
pub async fn sqlx_execute_2(p: &sqlx::PgPool) { let _ = sqlx::Executor::execute(p, "SELECT a FROM users").await; } //= Db Unknown tables=users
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
pub fn diesel_load(c: &mut diesel::PgConnection) { let _ = diesel::RunQueryDsl::load::<(i32,)>(schema::users::table, c); } //= Db
pub fn diesel_load_generic<T>(c: &mut diesel::PgConnection) { let _ = diesel::RunQueryDsl::load::<(i32,)>(schema::users::table, c); } //= Db
pub fn diesel_establish() { let _ = <diesel::PgConnection as diesel::Connection>::establish(""); } //= Db
pub fn diesel_execute_returning_count(c: &mut diesel::PgConnection) { let _ = diesel::Connection::execute_returning_count(c, &diesel::sql_query("")); } //= Db
pub fn diesel_get(p: diesel::r2d2::Pool<diesel::r2d2::ConnectionManager<diesel::PgConnection>>) { let _ = p.get(); } //= Db
pub async fn diesel_async_load(a: &mut diesel_async::AsyncPgConnection) { let _ = diesel_async::RunQueryDsl::load::<(i32,)>(schema::users::table, a).await; } //= Db Unknown
pub fn diesel_transaction(c: &mut diesel::PgConnection) { let _ = diesel::Connection::transaction(c, |_| diesel::QueryResult::Ok(std::env::args().len())); } //= Db Env
pub fn diesel_limit() { let _ = diesel::QueryDsl::limit(schema::users::table, 1); } //= pure

pub async fn sea_orm_execute_unprepared(c: &sea_orm::DatabaseConnection) { let _ = sea_orm::ConnectionTrait::execute_unprepared(c, "SELECT a FROM users").await; } //= Db tables=users
pub async fn sea_orm_connect() { let _ = sea_orm::Database::connect("").await; } //= Db
pub async fn sea_orm_all(c: &sea_orm::DatabaseConnection) { let _ = user::Entity::find().all(c).await; } //= Db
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
pub fn redis_get(mut c: redis::Connection) { let _ = redis::Commands::get::<_, u8>(&mut c, "a"); } //= Db
pub fn redis_get_generic<T>(mut c: redis::Connection) { let _ = redis::Commands::get::<_, u8>(&mut c, "a"); } //= Db
pub async fn redis_get_2(mut m: redis::aio::MultiplexedConnection) { let _ = redis::AsyncCommands::get::<_, u8>(&mut m, "a").await; } //= Db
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
