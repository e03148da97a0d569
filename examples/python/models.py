"""What the standard library does. A name with no row is Unknown."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache


@dataclass(frozen=True)
class Model:
    effect: str | None = None
    access: str | None = None
    # The positions of the arguments that name destinations.
    destinations: tuple[int, ...] = ()
    # The position of an argument that it calls.
    callback: int | None = None
    # Whether its result is modelled too, under the same name: `logging.getLogger.info`.
    makes: bool = False
    # Whether merely using it has the effect, as it is data.
    is_data: bool = False


def within(module: str, names: str) -> str:
    return " ".join(f"{module}.{name}" for name in names.split())


# The first row with a matching pattern wins.
ROWS: list[tuple[Model, str]] = [
    (Model("Fs", None, (0,)), "builtins.open io.open codecs.open gzip.open os.open"),
    (
        Model("Fs", "read", (0,)),
        """os.listdir os.scandir os.walk os.stat os.lstat os.access os.readlink glob.glob glob.iglob os.path.exists
        os.path.isfile os.path.isdir os.path.islink os.path.getsize os.path.getmtime os.path.realpath""",
    ),
    (Model("Fs", "write", (0,)), "os.remove os.unlink os.mkdir os.makedirs os.rmdir os.chmod os.utime"),
    (Model("Fs", "write", (0, 1)), "os.rename os.replace os.symlink os.link"),
    (Model("Fs", None, (0, 1)), "shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move"),
    (Model("Fs", None, (0,)), "shutil.rmtree"),
    (Model("Fs", "write"), "tempfile.mk?temp tempfile.*Temporary* pathlib.Path.write_* pathlib.Path.mkdir"),
    (Model("Fs", "read"), "pathlib.Path.read_* pathlib.Path.exists pathlib.Path.is_file pathlib.Path.is_dir"),
    (Model("Net", None, (0,)), "urllib.request.urlopen socket.getaddrinfo socket.gethostbyname"),
    (Model("Net"), "socket.socket socket.create_connection http.client.HTTP*Connection smtplib.SMTP* ftplib.FTP"),
    (Model("Exec", None, (0,)), "subprocess.run subprocess.call subprocess.check_* subprocess.Popen"),
    (Model("Exec"), "os.system os.popen os.exec* os.spawn* os.fork os.kill"),
    (Model("Db"), "sqlite3.connect"),
    (Model("Env", is_data=True), "os.environ os.environ.* sys.argv sys.argv.*"),
    (Model("Env"), "os.getenv os.putenv os.getcwd os.chdir os.path.abspath os.path.expand* tempfile.gettempdir"),
    (Model("Clock"), "time.time* time.monotonic* time.perf_counter* datetime.*.now datetime.*.utcnow datetime.*.today"),
    (Model("Rand"), "random.* secrets.* os.urandom uuid.uuid4"),
    (Model("Log"), within("logging*", "debug info warning error exception critical log")),
    (Model(makes=True), "logging.getLogger re.compile threading.Thread threading.*Lock pathlib.Path"),
    (Model(callback=0), "builtins.map builtins.filter functools.reduce functools.partial collections.defaultdict"),
    (Model(callback=1), "re.sub re.subn"),
    (
        Model(),
        within(
            "builtins",
            """abs all any bin bool bytearray bytes callable chr dict divmod enumerate float format
            frozenset hasattr hash hex id input int isinstance issubclass len list max min next object oct ord pow print
            range repr reversed round set slice sorted str sum super tuple type zip getattr iter *Error *Exception
            *Warning StopIteration SystemExit object.* *Error.* Exception.* dict.* str.* int.*""",
        ),
    ),
    (
        Model(),
        """math.* struct.* string.* textwrap.* typing.* hashlib.sha* hashlib.md5 base64.*64*code json.dumps json.loads
        re.match re.search re.fullmatch re.split re.find* re.escape re.compile.match re.compile.search re.compile.find*
        urllib.parse.* os.fspath os.path.join os.path.split* os.path.*name os.path.normpath os.path.isabs
        collections.OrderedDict collections.deque collections.namedtuple itertools.chain itertools.product
        datetime.timedelta time.sleep sys.exit sys.stdout.* sys.stderr.* threading.Thread.start threading.Thread.join""",
    ),
]

# Decorators after which a name still runs just the function's body.
TRANSPARENT = {
    "abc.abstractmethod",
    "builtins.classmethod",
    "builtins.staticmethod",
    "contextlib.contextmanager",
    "dataclasses.dataclass",
    "functools.cache",
    "functools.lru_cache",
    "functools.wraps",
    "typing.final",
    "typing.overload",
}

# Keyword arguments that the library calls, or calls a method of.
CALLED_KEYWORDS = {"key", "target", "repl", "default", "object_hook", "object_pairs_hook", "cls", "opener", "onerror"}


@cache
def lookup(name: str) -> Model | None:
    if name in TRANSPARENT or name == "builtins.property":
        return Model()
    return next((model for model, patterns in ROWS if any(fnmatchcase(name, p) for p in patterns.split())), None)
