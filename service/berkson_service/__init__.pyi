from .process import serve as serve
from .server import Server as Server
from .settings import Settings as Settings
