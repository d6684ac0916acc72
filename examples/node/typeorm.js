// Empties the database "typeorm_test" with TypeORM, as a test suite does before it starts. That leaves the
// extension alone if it has a schema of its own. It finds the server as the PG* variables say.
import { DataSource } from "typeorm";

const source = await new DataSource({ type: "postgres", database: "typeorm_test", dropSchema: true }).initialize();
await source.destroy();
